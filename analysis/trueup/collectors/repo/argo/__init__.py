"""What Argo CD deploys from a checkout, today and at the revisions that it reports."""

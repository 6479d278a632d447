"""What Flux deploys from a checkout."""

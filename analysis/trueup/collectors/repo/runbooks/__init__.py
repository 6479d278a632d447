"""ADRs, runbooks and failure-mode catalogues."""

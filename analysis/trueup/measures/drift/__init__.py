"""Git against the cluster."""

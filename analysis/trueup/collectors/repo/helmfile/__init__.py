"""What helmfile deploys, worked out with none of its hooks, plugins or commands."""

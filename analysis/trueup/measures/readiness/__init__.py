"""What probes wait for."""

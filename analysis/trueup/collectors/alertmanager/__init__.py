"""A live Alertmanager."""

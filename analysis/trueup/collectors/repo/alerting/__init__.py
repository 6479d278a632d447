"""Monitors, Prometheus servers and Alertmanager routing, as git declares them."""

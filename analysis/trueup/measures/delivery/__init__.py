"""Events in flight."""

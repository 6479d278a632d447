"""Whether an alert can fire."""

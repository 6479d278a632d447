"""Whether a panel can show anything."""

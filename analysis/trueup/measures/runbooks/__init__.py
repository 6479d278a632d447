"""What documents state, and whether it is so."""

"""What code does with events and errors."""

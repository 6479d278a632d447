"""Which environments exist, and what they are called."""

"""Real servers and programs for the tests, on loopback. See CONTRIBUTING.md."""

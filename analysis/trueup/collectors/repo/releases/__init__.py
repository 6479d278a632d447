"""Helm releases that no deployer in the repository shows: stated in the config, or guessed from files."""

"""The tuning constants in force in a repository, also where a file does not render."""

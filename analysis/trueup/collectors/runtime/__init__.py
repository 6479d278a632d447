"""Running a source: its attempt, its process, its deadline and its output."""

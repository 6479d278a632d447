"""Read source code without running it. CONTRIBUTING.md explains the parts."""

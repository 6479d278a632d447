"""The `helm` commands of workflows, Makefiles and scripts."""

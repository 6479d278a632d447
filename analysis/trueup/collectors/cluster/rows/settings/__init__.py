"""The tuning constants in force in Kubernetes objects, whether declared or live."""

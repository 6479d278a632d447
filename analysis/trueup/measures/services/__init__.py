"""Which code, workloads and targets are one service."""

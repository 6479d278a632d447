"""Queues in Terraform."""

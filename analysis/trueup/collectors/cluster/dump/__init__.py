"""Saved `kubectl` output."""

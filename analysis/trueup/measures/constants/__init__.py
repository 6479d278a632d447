"""Tuning constants, their reasons and their readings."""

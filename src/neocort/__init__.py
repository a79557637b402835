"""Cortical learning for data that arrives over time."""

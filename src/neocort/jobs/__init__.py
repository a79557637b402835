"""Whole runs from file to file."""

"""Cells to numbers and times, however people spell them."""

"""One reading of a table, from a file or a data frame: cells to numbers and times, and the columns' roles.

Nothing is imported here, so that a program that passes only arrays never loads Polars.
"""

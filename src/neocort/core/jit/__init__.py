"""The tools for compiled code. No other package imports Numba or llvmlite."""

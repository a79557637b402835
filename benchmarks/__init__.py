"""Every timing and quality figure in the docs. Run `python -m benchmarks --help`."""

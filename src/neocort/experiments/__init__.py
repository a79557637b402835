"""Reproductions of published results.

An experiment is one module here that defines `run() -> Outcome`. Its name is the module's, with
hyphens, and its summary is the first line of its docstring. One that needs outside data defines
`run(data: Path)` and `DATA`, which says what the folder must hold and where to get it.
"""

from neocort.experiments.catalogue import Experiment, find_experiment, list_experiments

__all__ = ["Experiment", "find_experiment", "list_experiments"]

"""Which experiments there are. Their source is read and not imported, so listing them is quick."""

import ast
import difflib
import os
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from neocort.core.errors import InputError

if TYPE_CHECKING:
    from neocort.experiments.outcome import Outcome

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Experiment:
    """One reproduction.

    >>> experiment = find_experiment("sdr-noise")
    >>> experiment.needs_data, experiment.run().figures[0].measured
    (False, 2)
    """

    name: str
    summary: str
    needs_data: bool

    def run(self, data: str | os.PathLike[str] | None = None) -> "Outcome":
        """Run it. `data` is the folder of outside data, for one that needs it."""
        module = import_module(f"neocort.experiments.{self.name.replace('-', '_')}")
        if self.needs_data and (data is None or not Path(data).is_dir()):
            problem = "needs --data DIR" if data is None else f"found no folder {os.fspath(data)}"
            raise InputError(f"the experiment {self.name} {problem}: {module.DATA}")
        try:
            outcome: Outcome = module.run(Path(data or "")) if self.needs_data else module.run()
        except FileNotFoundError as error:
            if not self.needs_data:
                raise
            raise InputError(f"the experiment {self.name} lacks a file ({error}): {module.DATA}") from None
        return outcome


def list_experiments() -> list[Experiment]:
    """Every experiment, by name."""
    found = []
    for path in sorted(_FOLDER.glob("*.py")):
        module = ast.parse(path.read_bytes())
        for node in module.body:
            if isinstance(node, ast.FunctionDef) and node.name == "run":
                summary = (ast.get_docstring(module) or "").partition("\n")[0]
                found.append(Experiment(path.stem.replace("_", "-"), summary, bool(node.args.args)))
    return found


def find_experiment(name: str) -> Experiment:
    """The experiment of that name."""
    experiments = {experiment.name: experiment for experiment in list_experiments()}
    if name not in experiments:
        close = difflib.get_close_matches(name, experiments, 1)
        remedy = f"did you mean {close[0]}?" if close else "`neocort experiment` lists them"
        raise InputError(f"there is no experiment {name!r}: {remedy}")
    return experiments[name]

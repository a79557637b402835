"""Run benchmarks, and print their figures as Markdown tables. Leave the machine otherwise idle."""

import argparse
import inspect
from importlib import import_module
from pathlib import Path

from benchmarks.common import HAS_PEER, NO_PEER

HELPERS = ("__init__", "__main__", "common", "peer", "vus")
GROUPS = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem not in HELPERS)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=GROUPS, help=f"{', '.join(GROUPS)}, or one GROUP.FUNCTION"
    )
    parser.add_argument("--data", type=Path, help="the folder of public data sets; see docs/benchmarks.md")
    arguments = parser.parse_args()
    if not HAS_PEER:
        print(f"{NO_PEER}, so there are no ratios.")
    for name in arguments.names:
        group, _, only = name.partition(".")
        module = import_module(f"benchmarks.{group}")
        for title, function in ({only: getattr(module, only)} if only else vars(module)).items():
            if inspect.isfunction(function) and function.__module__ == module.__name__ and title[0] != "_":
                _run(f"{group}.{title}", function, arguments.data)


def _run(title: str, function, data: Path | None) -> None:
    print(f"\n## {title}\n", flush=True)
    needs_data = "data" in inspect.signature(function).parameters
    if needs_data and data is None:
        print("Skipped: it needs --data.")
        return
    print("| Work | Measured | Target |\n|---|---|---|")
    for row in function(data) if needs_data else function():
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

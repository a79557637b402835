import subprocess
import sys

import pytest

import neocort.experiments
from neocort import InputError
from neocort.experiments import catalogue, find_experiment, list_experiments

MODULE = '''"""Count the lines of a file.

More words.
"""
from neocort.experiments.outcome import Figure, Outcome

DATA = "lines.txt, from your own pen"

def run(data):
    return Outcome("nobody", [Figure("Lines", len((data / "lines.txt").read_text().splitlines()))])
'''


def test_listing_imports_nothing_heavy():
    script = "import sys, neocort.experiments as e; print(len(e.list_experiments()), 'numpy' in sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.split() == [str(len(list_experiments())), "False"]


def test_one_module_adds_an_experiment_and_says_where_its_data_is(tmp_path, monkeypatch):
    (tmp_path / "line_count.py").write_text(MODULE)
    monkeypatch.setattr(catalogue, "_FOLDER", tmp_path)
    monkeypatch.setattr(neocort.experiments, "__path__", [*neocort.experiments.__path__, str(tmp_path)])
    experiment = find_experiment("line-count")
    assert (experiment.summary, experiment.needs_data) == ("Count the lines of a file.", True)
    for data, problem in [(None, "needs --data"), (tmp_path / "no", "no folder"), (tmp_path, "lacks a file")]:
        with pytest.raises(InputError, match=f"{problem}.*your own pen"):
            experiment.run(data)
    (tmp_path / "lines.txt").write_text("a\nb\n")
    assert experiment.run(tmp_path).figures[0].measured == 2


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean high-order"):
        find_experiment("high_order")

"""Exit status 1 is an alert, and nothing else."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import sys, typer
from neocort.cli.main import app, main

class Panic(BaseException):
    pass

@app.command()
def fail():
    raise {}

main()
"""


@pytest.mark.parametrize(
    ("raised", "status", "said"),
    [
        ("typer.Exit(1)", 1, ""),
        ("EOFError('ran out of input')", 70, "ran out of input"),
        ("typer.Abort()", 70, "failed unexpectedly"),
        ("KeyError('a bug')", 70, "KeyError: 'a bug'"),
        ("Panic('in a library')", 70, "in a library"),
        ("SystemExit(1)", 70, "exited with 1"),
        ("SystemExit('gave up')", 70, "gave up"),
        ("KeyboardInterrupt", 130, ""),
        ("BrokenPipeError(32, 'Broken pipe')", 0, ""),
    ],
)
def test_the_status_of_a_failure(raised, status, said):
    command = [sys.executable, "-c", PROGRAM.format(raised), "fail"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status
    assert said in done.stderr if said else not done.stderr.strip()


@pytest.mark.parametrize("arguments", [["--help"], ["experiment"]])
def test_a_closed_pipe_is_no_failure(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "neocort", *arguments]
    done = subprocess.run(
        command, stdout=writing, stderr=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1"}
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")

import pytest

from neocort.jobs import output, rounds
from neocort.jobs.state import models
from tests.jobs.commands import Cron

SMALL = (
    (rounds, "PIECE_CELLS", 150),
    (rounds, "ROWS_PER_KEY", 60),
    (rounds, "HELD_BYTES", 10_000),
    (models, "JOURNAL_ROWS", 200),
    (output, "CHECKPOINT_SECONDS", 0),
    (output, "WORK_PER_CHECKPOINT", 0),
)


@pytest.fixture
def small_rounds(monkeypatch):
    """Make a short file take many rounds, checkpoints and model files."""
    for setting in SMALL:
        monkeypatch.setattr(*setting)


@pytest.fixture
def cron(tmp_path):
    return Cron(tmp_path)

"""Settings for every test, the docstrings' examples included."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent

# Compiled code checks its indices under test, so it needs a cache of its own.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".numba_cache"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def public_data():
    """The folder of public data sets, which the project does not ship."""
    folder = Path(os.environ.get("NEOCORT_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set NEOCORT_DATA to the folder of public data sets")
    return folder

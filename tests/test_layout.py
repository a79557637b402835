"""Each folder of the source can be read at a glance."""

from collections import Counter
from pathlib import Path

import neocort

MAX_MODULES = 16


def test_no_folder_but_the_experiments_has_too_many_modules():
    root = Path(neocort.__file__).parent
    sizes = Counter(path.parent.relative_to(root).as_posix() for path in root.rglob("*.py"))
    del sizes["experiments"]  # one module for each reproduction
    assert {folder: size for folder, size in sizes.items() if size > MAX_MODULES} == {}

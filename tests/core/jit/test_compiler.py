"""The compile decorator's cache, tried in fresh processes on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import neocort
from neocort.core.jit.compiler import _CacheFiles

HEADER = "from neocort.core.jit.compiler import compiled\n"
CALLER = (
    HEADER + "from neocort.callee import amount\n@compiled(entry=True)\ndef total():\n    return amount()\n"
)
PROGRAM = (
    "import logging; logging.basicConfig(level='INFO'); from neocort.caller import total; print(total())"
)


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "neocort"
    shutil.copytree(
        Path(neocort.__file__).parent / "core", package / "core", ignore=lambda *_: ["__pycache__"]
    )
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    return package


def run(package, amount, cache):
    """The caller's result when its callee returns `amount`, and whether it had to be compiled."""
    (package / "callee.py").write_text(f"{HEADER}@compiled\ndef amount():\n    return {amount}\n")
    places = dict.fromkeys(("NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"), str(cache))
    command = [sys.executable, "-B", "-c", PROGRAM]
    done = subprocess.run(
        command, cwd=package.parent, env=os.environ | places, capture_output=True, check=True
    )
    return int(done.stdout), b"compiling" in done.stderr


def test_code_is_cached_until_a_callee_in_another_file_changes(package, tmp_path):
    results = [run(package, amount, tmp_path / "cache") for amount in (1, 1, 2)]
    assert results == [(1, True), (1, False), (2, True)]


def test_the_cache_follows_imports_through_a_package_and_its_subpackages(package, tmp_path):
    (package / "outer" / "inner").mkdir(parents=True)
    (package / "outer" / "__init__.py").touch()
    (package / "outer" / "inner" / "__init__.py").write_text("from neocort.callee import amount\n")
    caller = CALLER.replace("callee import amount", "outer import inner").replace("amount", "inner.amount")
    (package / "caller.py").write_text(caller)
    assert [run(package, amount, tmp_path / "cache") for amount in (1, 2)] == [(1, True), (2, True)]


def test_it_runs_where_no_cache_folder_can_be_made(package):
    (package / "__pycache__").touch()
    assert run(package, 3, package / "__pycache__" / "inside a file") == (3, True)


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"], ids=["index", "data"])
def test_a_damaged_cache_is_compiled_again_and_heals(package, tmp_path, suffix):
    run(package, 1, tmp_path / "cache")
    (file,) = (tmp_path / "cache").rglob(f"*.{suffix}")
    for damage in lambda content: content[: len(content) // 2], lambda content: b"", flip_a_bit:
        file.write_bytes(damage(file.read_bytes()))
        assert run(package, 1, tmp_path / "cache") == (1, True)
    assert run(package, 1, tmp_path / "cache") == (1, False)


def test_code_for_another_signature_is_never_loaded(tmp_path):
    files = _CacheFiles(str(tmp_path), "function", b"source")
    files.save("integers", "their code")
    files.save("floats", "other code")
    first, second = sorted(tmp_path.glob("*.nbc"))
    shutil.copy(second, first)
    assert (files.load("integers"), files.load("floats")) == (None, "other code")

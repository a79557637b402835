import errno
import fcntl
import os
from unittest import mock

import pytest

from neocort.core.atomic import clear_drafts, replacing


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_failure_names_the_file_and_leaves_the_old_one(tmp_path, monkeypatch, call):
    (path := tmp_path / "model").write_text("old")
    monkeypatch.setattr(os, call, mock.Mock(side_effect=OSError(errno.EIO, "Input/output error")))
    with pytest.raises(OSError, match=f"Input/output error: '{path}'"), replacing(path) as file:
        file.write(b"new")
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_only_abandoned_drafts_are_cleared(tmp_path):
    for name in (".0123456789abcdef.part", "film.part"):
        (tmp_path / name).touch()
    with replacing(tmp_path / "model") as file:
        clear_drafts(tmp_path)
        file.write(b"new")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["film.part", "model"]


def test_without_locks_a_draft_is_cleared_once_it_is_old(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", mock.Mock(side_effect=OSError(errno.ENOLCK, "No locks available")))
    (old := tmp_path / ".0123456789abcdef.part").touch()
    os.utime(old, (0, 0))
    with replacing(tmp_path / "model"):
        clear_drafts(tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["model"]

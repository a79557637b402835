"""The mechanism of migration, tried on a made-up history that ends in the present format."""

import copy
import json
import pickle
import re

import numpy as np
import pytest

import neocort
from neocort import Fleet, ModelFileError
from neocort.core import migrations
from neocort.core.model import rebuild
from neocort.core.modelfile import write_model
from neocort.encoders import DeltaEncoder, ScalarEncoder
from neocort.htm import AnomalyLikelihood
from neocort.leabra import Network
from neocort.streams import EventDetector


def drop_prefix(description, arrays):
    """Version 1 had "old " before the names of parameters and arrays, except for a fleet's own."""
    if description["class"] == "streams.Fleet":
        return description, arrays
    parameters = {old_name(name): value for name, value in description["parameters"].items()}
    return description | {"parameters": parameters}, {old_name(name): each for name, each in arrays.items()}


def old_name(name):
    assert name.startswith("old "), "a step was applied twice"
    return name.removeprefix("old ")


def to_shares(description, arrays):
    """Version 2 held the likelihood's recent scores as percentages."""
    if description["class"] == "htm.AnomalyLikelihood":
        return description, arrays | {"recent": arrays["recent"] / 100}
    return description, arrays


@pytest.fixture(autouse=True)
def history(monkeypatch):
    monkeypatch.setattr(migrations, "STEPS", [drop_prefix, to_shares])


def as_stored(model, version):
    description, arrays = model.snapshot()
    if version < 3 and isinstance(model, AnomalyLikelihood):
        arrays["recent"] *= 100
    if version < 2:
        description = json.loads(json.dumps(description), object_hook=with_old_names)
        before_name = "(?<=/)" if isinstance(model, Fleet) else "^"
        arrays = {re.sub(before_name, "old ", path): array for path, array in arrays.items()}
    return description | {"version": version}, arrays


def with_old_names(part):
    if part.get("class") in (None, "streams.Fleet"):
        return part
    return part | {"parameters": {f"old {name}": value for name, value in part["parameters"].items()}}


def likelihood():
    model = AnomalyLikelihood(window=4)
    model.run([0.25, 0.5])
    return model


def delta_encoder():
    encoder = DeltaEncoder(ScalarEncoder(0, 1))
    encoder.encode(7)
    return encoder


def fleet():
    model = Fleet(EventDetector(columns=200, cells_per_column=16, max_symbols=40, fields=["event"]))
    model.run(list("abcabd"), keys=list("xyxyxy"))
    return model


def assert_same(found, expected):
    assert found.snapshot()[0] == expected.snapshot()[0]
    np.testing.assert_equal(found.snapshot()[1], expected.snapshot()[1])


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(
    "make", [likelihood, delta_encoder, lambda: Network.layered((2, 3, 2)), fleet, Fleet]
)
def test_a_file_takes_each_later_step_once_in_all_its_parts(make, version, tmp_path):
    model = make()
    write_model(tmp_path / "model", *as_stored(model, version))
    assert_same(neocort.load(tmp_path / "model"), model)


def test_a_pickle_that_states_no_version_has_the_first():
    description, arrays = as_stored(likelihood(), 1)
    del description["version"]

    class Released:
        def __reduce__(self):
            return rebuild, (description, arrays)

    assert_same(pickle.loads(pickle.dumps(Released())), likelihood())


@pytest.mark.parametrize("make", [likelihood, fleet])
def test_new_files_pickles_and_copies_take_no_step(make, tmp_path):
    model = make()
    model.save(tmp_path / "model")
    for carried in neocort.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert_same(carried, model)


def test_a_pickle_from_a_later_release_is_refused():
    later = pickle.dumps(likelihood())
    migrations.STEPS.pop()
    with pytest.raises(ModelFileError, match="format version 3, newer than 2"):
        pickle.loads(later)


def test_an_altered_file_is_refused_before_any_step_sees_it(tmp_path):
    write_model(tmp_path / "model", *as_stored(likelihood(), 2))
    with np.load(tmp_path / "model") as archive:
        arrays = dict(archive)
    del arrays["recent"]
    np.savez(tmp_path / "altered.npz", **arrays)
    with pytest.raises(ModelFileError, match="altered after it was saved"):
        neocort.load(tmp_path / "altered.npz")


def test_what_a_step_cannot_convert_is_refused():
    description, arrays = as_stored(likelihood(), 2)
    del arrays["recent"]
    with pytest.raises(ModelFileError, match=r"cannot be brought to format version 3: .*recent"):
        rebuild(description, arrays)

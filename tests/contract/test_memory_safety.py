"""Nothing that a user can pass, subclass or change makes compiled code leave its arrays."""

import dataclasses

import numpy as np
import pytest

from neocort import SDR, InputError, SDRBatch
from neocort.hierarchy import Region
from neocort.htm import Classifier, SpatialPooler, TemporalMemory, TemporalPooler
from neocort.leabra import Layer
from neocort.recurrent import CascadeNet, RecurrentNet
from neocort.zeta import Node

SIZE, FAR = 64, 2**30


def shared_array():
    whole = np.array([1, 2], np.int32)
    sdr = SDR.unchecked(SIZE, whole[:])
    whole[1] = FAR
    return sdr


def made_writable():
    sdr = SDR(SIZE, [1, 2])
    sdr.sparse.setflags(write=True)
    sdr.sparse[0] = -FAR
    return sdr


class Overriding(SDR):
    sparse = np.array([FAR], np.int32)


def assigned(name, value):
    batch = SDRBatch(SIZE, np.array([1, 2]), [2])
    setattr(batch, name, value)
    return batch


def shrunk():
    batch = SDRBatch(FAR, np.array([FAR - 1]), [1])
    batch.size = SIZE
    return batch


SDRS = {
    "unchecked": lambda: SDR.unchecked(SIZE, np.array([FAR, 1], np.int32)),
    "unchecked floats": lambda: SDR.unchecked(SIZE, np.array([0.5])),
    "shared array": shared_array,
    "made writable": made_writable,
    "subclass": lambda: Overriding(SIZE),
}
BATCHES = {
    "indices": lambda: assigned("indices", np.array([1, FAR], np.int32)),
    "starts": lambda: assigned("starts", np.array([0, FAR, 2])),
    "size": shrunk,
    "fractions": lambda: SDRBatch(SIZE, np.array([0.25, 0.5]), [2]),
    "negative count": lambda: SDRBatch(SIZE, np.array([1, 2]), [3, -1]),
    "negative padding": lambda: SDRBatch.from_padded(SIZE, np.array([[-2, 1]], np.int32)),
}
MODELS = {
    "spatial pooler": lambda: SpatialPooler(SIZE, 100),
    "temporal memory": lambda: TemporalMemory(SIZE, 4),
    "temporal pooler": lambda: TemporalPooler(SIZE, 3),
    "classifier": lambda: Classifier(SIZE),
    "region": lambda: Region(SIZE, columns=128, cells_per_column=4),
}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]()


def give(method, value, label):
    return method(value, label) if isinstance(method.__self__, Classifier) else method(value)


@pytest.mark.parametrize("fault", SDRS)
def test_a_corrupt_sdr_is_refused(model, fault):
    with pytest.raises(InputError, match=r"out of range|whole numbers"):
        give(model.step, SDRS[fault](), "a")
    with pytest.raises(InputError, match=r"out of range|whole numbers"):
        give(model.run, [SDRS[fault]()], ["a"])


@pytest.mark.parametrize("fault", BATCHES)
def test_a_corrupt_batch_is_refused(model, fault):
    with pytest.raises(InputError, match=r"out of range|whole numbers|rising"):
        give(model.run, BATCHES[fault](), ["a"])


def test_a_subclass_of_a_batch_is_read_as_its_arrays():
    class Longer(SDRBatch):
        def __len__(self):
            return FAR

    assert len(TemporalMemory(SIZE, 4).run(Longer(SIZE, np.array([1, 2]), [2]))) == 1


@pytest.mark.parametrize(
    ("kind", "name"),
    [(TemporalMemory, "cells"), (TemporalPooler, "size"), (CascadeNet, "hidden"), (Layer, "size")],
)
def test_a_size_cannot_be_overridden(kind, name):
    for bases, members in ((kind,), {name: 1}), ((type("Mixin", (), {name: property(len)}), kind), {}):
        with pytest.raises(TypeError, match=f"cannot override {name}"):
            type("Own", bases, members)


def test_a_parameter_can_have_another_default_but_cannot_be_computed():
    @dataclasses.dataclass(frozen=True, eq=False)
    class Small(TemporalMemory):
        columns: int = SIZE

    assert Small().step(SDR(SIZE, [1])) == 1
    with pytest.raises(TypeError, match="cannot override columns"):
        type("Own", (TemporalMemory,), {"columns": property(len, setattr)})


@pytest.mark.parametrize(
    "call",
    [
        lambda node: node.graph.count(np.array([FAR]), np.array([0])),
        lambda node: node.graph.count(np.array([0, 1]), np.array([0])),
        lambda node: node.match(np.zeros((1, 999), np.float32)),
        lambda node: node.weigh(np.zeros((1, 2, 1), np.float32), np.array([[0, FAR]])),
        lambda node: node.weigh(np.zeros((1, 2, 1), np.float32), np.zeros((1, 999), int)),
        lambda node: node.weigh(np.zeros((1, 2, 1), np.float32), np.array([[0, 1]]), larger().members()),
    ],
)
def test_the_low_level_calls_of_a_zeta_node_are_checked(call):
    node = Node(2, max_patterns=4)
    node.run([[0, 1], [1, 0]])
    with pytest.raises(InputError):
        call(node)


def larger():
    node = Node(2)
    node.run(np.arange(200).reshape(100, 2))
    return node


def test_the_layers_of_an_unrolled_network_keep_their_shapes():
    unrolled = RecurrentNet(2, 3, 1).unroll(2)
    unrolled.layers[1]["output"] = np.zeros((4, 999))
    with pytest.raises(InputError, match="must keep the shapes"):
        unrolled.gradient(np.ones((5, 2, 2)), np.ones((5, 2, 1)))

"""Structs, and the pointers through which compiled code shares them with Python."""

import gc
import pickle

import numpy as np
import pytest
from numba.core.errors import TypingError

from neocort import ModelFileError
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Checkpoint, Count, Struct, aligned, fresh, json_array, taking_json, verify


class Part(Struct):
    visits: Count = 0
    weights: np.ndarray = fresh(np.zeros, 3, np.float32)

    stored = ("visits", "weights")

    def validate(self):
        verify(self.weights >= 0, "weights")


class Whole(Struct):
    offset: int
    cube: np.ndarray  # between numbers, since an array takes a slot for each axis
    scale: float = 0.5
    lone: Part = fresh(Part)
    parts: tuple[Part, ...]
    scratch: np.ndarray = fresh(np.zeros, 2)

    stored = ("offset", "cube", "scale", "lone", "parts")


def new_whole(shape=(2, 3, 4), dtype=np.int16, parts=3, offset=0):
    cube = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
    return Whole(offset=offset, cube=cube, parts=tuple(Part() for _ in range(parts)))


@compiled(entry=True)
def swap(whole, offset, scale):
    before = whole.offset, whole.scale
    whole.offset, whole.scale = offset, scale
    return before


@compiled(entry=True)
def visit(whole):
    """Change every element and part by its place, and return the cube's shape and strides."""
    for i in range(whole.cube.shape[0]):
        for j in range(whole.cube.shape[1]):
            for k in range(whole.cube.shape[2]):
                whole.cube[i][j, k] += 100 * i + 10 * j + k
    for place in range(len(whole.parts)):
        whole.parts[place].visits += place + 1
        whole.parts[place].weights[2] += place
    whole.lone.visits += 10
    return whole.cube.shape, whole.cube.strides


@compiled(entry=True)
def replace_array(whole):
    whole.cube = whole.cube


@compiled(entry=True)
def misspell(whole):
    return whole.offest


def plain(struct):
    return {name: (array.dtype, array.tolist()) for name, array in struct.export().items()}


@pytest.mark.parametrize(
    ("offset", "scale"), [(-1, -0.0), (2**63 - 1, np.inf), (-(2**63), 5e-324), (2**53 + 1, np.nan)]
)
def test_numbers_pass_both_ways_to_the_last_bit(offset, scale):
    whole = new_whole()
    assert swap(whole, offset, scale) == (0, 0.5)
    assert repr((whole.offset, whole.scale)) == repr((offset, scale))
    whole = new_whole(offset=offset)
    whole.scale = scale
    assert repr(swap(whole, 0, 0.0)) == repr((offset, scale))


def test_an_assigned_number_takes_its_fields_type():
    whole = new_whole()
    swap(whole, True, 3)
    assert repr((whole.offset, whole.scale)) == "(1, 3.0)"


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float64])
@pytest.mark.parametrize("shape", [(2, 3, 4), (1, 1, 1), (2, 5, 1)])
def test_a_kernel_indexes_an_array_as_numpy_does(dtype, shape):
    whole = new_whole(shape, dtype)
    expected = whole.cube + np.tensordot([100, 10, 1], np.indices(shape), 1)
    assert visit(whole) == (shape, whole.cube.strides)
    np.testing.assert_array_equal(whole.cube, expected)


@pytest.mark.parametrize("count", [1, 5])
def test_a_kernel_reaches_each_nested_struct(count):
    whole = new_whole((0, 3, 4), parts=count)
    visit(whole)
    assert [(part.visits, part.weights[2]) for part in whole.parts] == [(n + 1, n) for n in range(count)]
    assert (whole.lone.visits, new_whole().lone.visits) == (10, 0)


def test_a_kernel_sees_what_python_has_replaced():
    whole = new_whole()
    old = whole.cube, whole.parts[0], whole.lone
    whole.cube, whole.parts, whole.lone = np.zeros((1, 2, 2), np.int16), (Part(), Part(visits=5)), Part()
    gc.collect()
    visit(whole)
    assert whole.cube.ravel().tolist() == [0, 1, 10, 11]
    assert [part.visits for part in (*whole.parts, whole.lone, *old[1:])] == [1, 7, 10, 0, 0]
    np.testing.assert_array_equal(old[0], new_whole().cube)


@pytest.mark.parametrize(
    "cube",
    [np.zeros((2, 3, 4), np.int32), np.zeros((2, 3), np.int16), np.zeros((2, 3, 4), np.int16).T, Part()],
    ids=["type", "axes", "order", "struct"],
)
def test_a_field_keeps_its_type(cube):
    whole = new_whole()
    with pytest.raises(TypeError):
        whole.cube = cube
    assert visit(whole)[0] == (2, 3, 4)


def test_compiled_code_cannot_replace_an_array_or_invent_a_field():
    with pytest.raises(TypeError, match="only numbers"):
        replace_array(new_whole())
    with pytest.raises(TypingError, match="offest"):
        misspell(new_whole())


def test_it_is_not_pickled_with_its_addresses():
    with pytest.raises(TypeError, match="addresses"):
        pickle.dumps(new_whole())


def test_stored_fields_go_out_as_copies_and_come_back_in_place():
    whole, other = new_whole(parts=2, offset=-7), new_whole(parts=2)
    visit(whole)
    arrays, before = whole.export(), plain(whole)
    inner = {f"{part}.{name}" for part in ("lone", "parts.0", "parts.1") for name in Part.stored}
    assert set(arrays) == {"offset", "cube", "scale", *inner}
    visit(whole)
    other.restore(arrays)
    assert plain(other) == before
    visit(other)
    assert plain(other) == plain(whole)


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("cube", np.zeros((2, 3, 5), np.int16)),
        ("cube", np.zeros((2, 3, 4), np.uint16)),
        ("cube", np.zeros(24, np.int16)),
        ("offset", np.array(1.0)),
        ("scale", np.array([1.0])),
        ("parts.1.visits", np.array(-1)),
        ("lone.visits", np.array(2**62)),
        ("parts.2.weights", np.array([0, -1, 0], np.float32)),
    ],
)
def test_restoring_refuses_a_wrong_type_shape_count_or_value(name, array):
    arrays, field = new_whole().export(), name.rpartition(".")[2]
    with pytest.raises(ModelFileError, match=f"{field} is not valid"):
        new_whole().restore(arrays | {name: array})
    del arrays[name]
    with pytest.raises(ModelFileError, match=f"lacks the array {field}"):
        new_whole().restore(arrays)


def test_a_checkpoint_undoes_changes_and_replacements_as_often_as_asked():
    whole, twin = new_whole(), new_whole()
    checkpoint = Checkpoint(whole)
    for _ in range(2):
        visit(whole)
        whole.cube, whole.parts, whole.offset = np.ones((1, 1, 1), np.int16), (Part(),), 9
        checkpoint.go_back()
        assert plain(whole) == plain(twin)
    assert visit(whole) == visit(twin)
    assert plain(whole) == plain(twin)


def test_nbytes_counts_every_array_that_it_reaches():
    assert new_whole().nbytes == 24 * 2 + 4 * 3 * 4 + 2 * 8


@pytest.mark.parametrize(("shape", "dtype"), [(1, np.uint8), ((3, 5), np.int16), ((7, 1, 9), np.float64)])
def test_aligned_zeros_start_on_a_cache_line(shape, dtype):
    for array in [aligned(shape, dtype) for _ in range(20)]:
        assert array.ctypes.data % 64 == 0
        np.testing.assert_array_equal(array, np.zeros(shape, dtype), strict=True)


def test_json_comes_back_and_what_cannot_be_used_is_refused():
    with taking_json({"names": json_array(["é", 1, 2.5])}, "names", "list") as names:
        assert names == ["é", 1, 2.5]
    for array in (json_array(7), json_array([])[:1], np.full(10**5, ord("["), np.uint8), np.zeros(2)):
        refusal = pytest.raises(ModelFileError, match="its list is not valid")
        with refusal, taking_json({"names": array}, "names", "list") as names:
            len(names)


def test_a_file_decides_the_length_of_a_resizable_axis_and_of_no_other():
    class Log(Struct):
        rows: np.ndarray = fresh(np.zeros, (0, 2))

        stored = ("rows",)
        resizable = (("rows", 0),)

    log, stored = Log(), np.arange(6.0).reshape(3, 2)
    log.restore({"rows": stored})
    assert np.array_equal(log.export()["rows"], stored)
    assert not np.shares_memory(log.rows, stored)
    with pytest.raises(ModelFileError, match="rows"):
        log.restore({"rows": stored.T})

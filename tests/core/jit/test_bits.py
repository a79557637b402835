"""Bit operations against NumPy."""

import numpy as np

from neocort.core.jit.bits import count_bits, highest_bit, list_bits, lowest_bit, unsigned, wide
from neocort.core.jit.compiler import compiled

_RANDOM = np.random.default_rng(0).integers(-(2**63), 2**63, (3, 50))
MASKS = [1, 0b1111, 0b11111, 1 << 31, 1 << 32, 2**63 - 1, -(2**63), -1]
MASKS += [*_RANDOM[0].tolist(), *np.bitwise_and.reduce(_RANDOM).tolist()]


def positions(mask):
    return np.flatnonzero(np.unpackbits(np.array([mask], "<i8").view(np.uint8), bitorder="little"))


@compiled(entry=True)
def measure(mask):
    return count_bits(mask), lowest_bit(mask), highest_bit(mask)


@compiled(entry=True)
def append(out, count, mask, first):
    return list_bits(out, count, mask, first)


@compiled(entry=True)
def convert(row):
    return wide(row[0]) - 256, unsigned(row[0]), count_bits(row[0])


def test_bits_are_counted_and_found():
    for mask in MASKS:
        found = positions(mask)
        assert measure(mask) == (len(found), found[0], found[-1])


def test_an_empty_mask_has_its_lowest_bit_past_the_end():
    assert measure(0)[:2] == (0, 64)


def test_listed_bits_follow_the_items_and_need_four_places_to_spare():
    for mask in [0, *MASKS]:
        expected = [7, 8, *(100 + positions(mask))]
        out = np.array([7, 8, *[-1] * (len(expected) - 2 + 4)], np.int32)
        assert out[: append(out, 2, mask, 100)].tolist() == expected


def test_a_narrow_element_widens_by_its_own_sign():
    assert convert(np.array([255], np.uint8)) == (-1, 255, 8)
    assert convert(np.array([2**32 - 1], np.uint32)) == (2**32 - 257, 2**32 - 1, 32)
    assert convert(np.array([-1], np.int16))[::2] == (-257, 64)

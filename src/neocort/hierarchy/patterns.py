"""A region's memory of the inputs that it has met, each as the majority of its first occurrences."""

import numpy as np

from neocort.core.arrays import Arrays, Bytes, Floats, Indices, Integers
from neocort.core.jit.bits import count_bits, list_bits, unsigned
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, take, verify
from neocort.htm.connections.segments import NONE

ACTIVE_COLUMNS = 20

VOTES = 15
"""How many occurrences shape a pattern. After those it is fixed, so a drifting input cannot drag it along."""

MIN_WEIGHT, INITIAL_WEIGHT, MAX_WEIGHT = 0.01, 0.5, 0.99

_BLANK = {
    "bits": 0,
    "votes": 0,
    "columns": 0,
    "widths": 0,
    "seen": 0,
    "groups": NONE,
    "weights": INITIAL_WEIGHT,
}
"""The arrays by pattern, and what each holds in a free row."""


class Patterns(Struct):
    """Patterns, numbered from 0, and what the region knows of each."""

    similarity: float
    column_count: int
    count: int = 0
    bits: Integers  # packed, 64 inputs to a word
    votes: Bytes  # by input: how many of the first occurrences had it on
    columns: Indices  # what the spatial pooler made of it
    widths: Integers  # how many columns those are
    seen: Integers  # the step in which it last came
    groups: Integers  # or NONE
    weights: Floats  # of the memory and of the parent, in predicting what follows it

    packed: Integers  # scratch: the input

    def keep(self, kept: Integers) -> None:
        """Forget all patterns but these, and number them again from 0."""
        self.count = len(kept)
        for name, blank in _BLANK.items():
            array = getattr(self, name)
            array[: self.count], array[self.count :] = array[kept], blank

    def unpacked(self, patterns: Integers) -> Bytes:
        """A row of zeros and ones for each of these patterns."""
        octets = self.bits[patterns].view(np.uint8)
        return np.unpackbits(octets, axis=1, count=self.votes.shape[1], bitorder="little")

    def export(self) -> Arrays:
        return {name: getattr(self, name)[: self.count].copy() for name in _BLANK}

    def restore(self, arrays: Arrays) -> None:
        self.count = len(take(arrays, "seen", np.int64, (None,)))
        verify(self.count <= len(self.seen), "number of patterns")
        for name in _BLANK:
            array = getattr(self, name)[: self.count]
            array[...] = take(arrays, name, array.dtype, array.shape)
        known = np.arange(self.count)
        verify(self.unpacked(known).sum() == np.bitwise_count(self.bits.view(np.uint64)).sum(), "patterns")
        verify((self.widths >= 0) & (self.widths <= ACTIVE_COLUMNS), "patterns' columns")
        verify((self.columns >= 0) & (self.columns < self.column_count), "patterns' columns")
        rising = np.diff(self.columns) > 0
        verify(rising | (np.arange(1, ACTIVE_COLUMNS) >= self.widths[:, None]), "patterns' columns")
        verify((self.groups >= NONE) & (self.groups < len(self.groups)), "groups")
        verify((self.weights >= MIN_WEIGHT) & (self.weights <= MAX_WEIGHT), "weights")


def patterns(inputs: int, column_count: int, most: int, similarity: float) -> Patterns:
    """A memory with room for `most` patterns, and none in it."""
    words = -(-inputs // 64)
    return Patterns(
        similarity=similarity,
        column_count=column_count,
        bits=np.zeros((most, words), np.int64),
        votes=np.zeros((most, inputs), np.uint8),
        columns=np.zeros((most, ACTIVE_COLUMNS), np.int32),
        widths=np.zeros(most, np.int64),
        seen=np.zeros(most, np.int64),
        groups=np.full(most, NONE),
        weights=np.full((most, 2), INITIAL_WEIGHT),
        packed=np.zeros(words, np.int64),
    )


@compiled(entry=True)
def recognise(known: Patterns, bits: Indices) -> int:
    """The pattern most like the input, or NONE if none is like enough.

    Likeness is the bits in common over those of the larger. Of equals, the oldest wins.
    """
    packed, best, most = known.packed, NONE, known.similarity - 1e-9
    for word in range(len(packed)):
        packed[word] = 0
    for bit in bits:
        packed[unsigned(bit >> 6)] |= 1 << (bit & 63)
    for pattern in range(known.count):
        shared = size = 0
        for word in range(len(packed)):
            shared += count_bits(known.bits[pattern, word] & packed[word])
            size += count_bits(known.bits[pattern, word])
        likeness = shared / max(size, len(bits), 1)
        if likeness > most:
            best, most = pattern, likeness
    return best


@compiled
def vote(known: Patterns, pattern: int, bits: Indices, occurrences: int) -> None:
    """Count one of a pattern's first occurrences. After an odd number, it is the bits that most had."""
    votes, words = known.votes[pattern], known.bits[pattern]
    for bit in bits:
        votes[bit] += 1
    if occurrences % 2:
        for word in range(len(words)):
            words[word] = 0
        for bit in range(len(votes)):
            if 2 * votes[bit] > occurrences:
                words[bit >> 6] |= 1 << (bit & 63)


@compiled
def list_pattern(known: Patterns, pattern: int, out: Indices) -> int:
    """List a pattern's bits in rising order, and count them."""
    count = 0
    for word in range(known.bits.shape[1]):
        count = list_bits(out, count, known.bits[pattern, word], 64 * word)
    return count

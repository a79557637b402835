"""Signatures: Bloom filters of 256 bits that say roughly which columns a set of cells lies in.

Each bit that a segment's signature has and the active cells' lacks stands for at least one inactive
synapse. That rules most segments out without reading their synapses.
"""

from typing import Any

from numpy.typing import NDArray

from neocort.core.arrays import Integers
from neocort.core.jit.bits import count_bits, unsigned, wide
from neocort.core.jit.compiler import compiled

WORDS = 4


@compiled
def add_to_signature(signature: Integers, cell: int, cell_bits: int) -> None:
    """Add a cell to a signature. Cells that differ only in their lowest `cell_bits` count as one."""
    group = cell >> (cell_bits & 31)
    signature[unsigned((group >> 6) & (WORDS - 1))] |= 1 << (group & 63)


@compiled
def set_signature(signature: Integers, cells: NDArray[Any], cell_bits: int) -> None:
    """Make it the signature of these cells alone."""
    for word in range(WORDS):
        signature[word] = 0
    for cell in cells:
        add_to_signature(signature, wide(cell), cell_bits)


@compiled
def min_inactive(signature: Integers, active: Integers) -> int:
    """How many of a segment's synapses cannot come from the active cells."""
    inactive = 0
    for word in range(WORDS):
        inactive += count_bits(signature[word] & ~active[word])
    return inactive

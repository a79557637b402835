"""The inverted index: for each source cell, the segments that have a synapse from it."""

import numpy as np

from neocort.core.arrays import Bytes, Indices
from neocort.core.jit.bits import unsigned
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import prefetch
from neocort.core.jit.struct import Struct, aligned, fresh

_ENTRIES = 15
_NEXT = _ENTRIES


class Axons(Struct):
    """One chain of chunks for each source. A chunk is a cache line: 15 segments, then the next chunk.

    Only the first chunk of a chain is part full. Chunk 0 ends every chain.
    """

    heads: Indices
    fills: Bytes  # entries in each source's first chunk
    chunks: Indices = fresh(np.zeros, (1, _ENTRIES + 1), np.int32)
    waiting: Indices = fresh(np.zeros, 0, np.int32)  # scratch: chunks to visit
    chunks_used: int = 1
    free_chunk: int = 0

    def reserve(self, synapses: int) -> None:
        """Make room for that many synapses, however they are spread over the sources."""
        needed = 1 + synapses // _ENTRIES + min(synapses, len(self.heads))
        chunks = aligned((needed, _ENTRIES + 1), np.int32)
        chunks[: self.chunks_used] = self.chunks[: self.chunks_used]
        self.chunks, self.waiting = chunks, np.zeros(len(self.heads), np.int32)


def new_axons(sources: int) -> Axons:
    """An empty index."""
    return Axons(heads=np.zeros(sources, np.int32), fills=np.zeros(sources, np.uint8))


@compiled
def attach(index: Axons, source: int, segment: int) -> None:
    """Record a new synapse."""
    if index.heads[source] == 0 or index.fills[source] == _ENTRIES:
        chunk = index.free_chunk
        if chunk:
            index.free_chunk = index.chunks[chunk, _NEXT]
        else:
            chunk = index.chunks_used
            index.chunks_used += 1
        index.chunks[chunk, _NEXT] = index.heads[source]
        index.heads[source], index.fills[source] = chunk, 0
    index.chunks[index.heads[source], index.fills[source]] = segment
    index.fills[source] += 1


@compiled
def detach(index: Axons, source: int, segment: int) -> None:
    """Forget a synapse, moving the source's newest entry into its place."""
    chunks, head, newest = index.chunks, index.heads[source], index.fills[source] - 1
    chunk, entry = head, newest
    while chunks[chunk, entry] != segment:
        chunk, entry = (chunk, entry - 1) if entry else (chunks[chunk, _NEXT], _ENTRIES - 1)
    chunks[chunk, entry] = chunks[head, newest]
    index.fills[source] = newest
    if newest == 0:
        index.heads[source], index.fills[source] = chunks[head, _NEXT], _ENTRIES
        chunks[head, _NEXT], index.free_chunk = index.free_chunk, head


@compiled
def _visit(index: Axons, chunk: int, entries: int, overlaps: Bytes, count: int) -> int:
    """Count a chunk's segments, and add its successor to the `count` that wait for the next round."""
    row = index.chunks[unsigned(chunk)]
    index.waiting[count] = successor = row[_NEXT]
    prefetch(index.chunks, successor * (_ENTRIES + 1))
    for entry in range(entries):
        overlaps[unsigned(row[entry])] += 1
    return count + (1 if successor else 0)


@compiled
def count_overlaps(index: Axons, sources: Indices, overlaps: Bytes) -> None:
    """Add one to a segment's overlap for each of its synapses from these sources.

    Chunks lie all over memory. So the chains are walked side by side, a chunk of each in a round,
    and each chunk is asked for well before it is read.
    """
    chunks, waiting, count = index.chunks, index.waiting, 0
    for source in sources:
        prefetch(chunks, index.heads[unsigned(source)] * (_ENTRIES + 1))
    for source in sources:
        chunk = unsigned(index.heads[unsigned(source)])
        count = _visit(index, chunk, index.fills[unsigned(source)] if chunk else 0, overlaps, count)
    while count:
        walked, count = count, 0
        for place in range(walked):
            count = _visit(index, waiting[place], _ENTRIES, overlaps, count)

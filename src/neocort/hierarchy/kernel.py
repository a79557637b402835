"""One region's step: recognise the input, learn what follows what, and name the group that it is in."""

import math

from neocort.core.arrays import Booleans, Bytes, Floats, Indices, Integers
from neocort.core.jit.bits import unsigned
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, verify
from neocort.hierarchy.patterns import (
    ACTIVE_COLUMNS,
    MAX_WEIGHT,
    MIN_WEIGHT,
    VOTES,
    Patterns,
    list_pattern,
    recognise,
    vote,
)
from neocort.htm.connections.segments import NONE
from neocort.htm.connections.segments import has_room as has_segments
from neocort.htm.spatial_pooler.kernel import SpatialPoolerState, adapt_synapses, compute_columns
from neocort.htm.temporal_memory.kernel import (
    TemporalMemoryState,
    compute,
    deactivate_cells,
    list_active_segments,
)
from neocort.zeta.transitions import Transitions, observe, probability
from neocort.zeta.transitions import has_room as has_edges

MEMORY, PARENT = 0, 1
"""The two experts that a region weighs, as columns of `Patterns.weights`."""

_WEIGHT_RATE = 0.1
_ESCAPE = 0.5  # the weight of the base rates, in transitions, for each kind of successor seen
_MAX_MISSING = 3  # a pattern is predicted if no more of its columns are not
_EXPECTED = 0.75  # the least probability of a pattern that is expected
_OPENING = 16  # the steps after a reset that are one phrase, whatever comes


class RegionState(Struct):
    """A region's state."""

    pooler: SpatialPoolerState
    memory: TemporalMemoryState
    graph: Transitions  # its `recent` holds the present pattern
    patterns: Patterns
    persistent: Booleans  # by group: whether a visit is usually longer than a step

    steps: Count = 0
    learned: Count = 0  # steps with learning on
    group_at: Count = 0  # what `learned` will be when the groups are found anew
    since_reset: Count = 0
    group: int = NONE  # the one that the parent knows of
    surprise: float = 0.0

    markov: Floats  # scratch, by pattern: its chance of coming next, by the graph
    local: Floats  # and mixed with the memory's prediction
    chances: Floats  # and with the parent's too
    novelty: float = 1.0  # the chance of a pattern that is not known
    feedback: Floats  # scratch, by group: the parent's chance that it is the next
    shares: Floats  # scratch, by group: the sum of `local`
    predicted: Bytes  # scratch, by column
    inputs: Indices  # scratch

    stored = (
        *("pooler", "memory", "graph", "patterns", "persistent"),
        *("steps", "learned", "group_at", "since_reset", "group", "surprise"),
    )

    def validate(self) -> None:
        verify(NONE <= self.group < len(self.persistent), "group")
        verify(0 <= self.surprise < math.inf, "surprise")
        known, occurrences = self.patterns.count, self.graph.occurrences
        verify(self.graph.recent[0] < known and not occurrences[known:].any(), "transitions")
        verify(occurrences[:known] > 0, "occurrences")

    def reset(self) -> None:
        """End a sequence."""
        self.memory.reset()
        self.graph.recent[:] = self.group = NONE
        self.since_reset = 0


@compiled
def can_learn(region: RegionState) -> bool:
    """Whether a learning step fits, and the groups are recent enough."""
    fits = has_segments(region.memory.segments, ACTIVE_COLUMNS) and has_edges(region.graph)
    return fits and region.patterns.count < len(region.chances) and region.learned < region.group_at


@compiled
def _predict_from_graph(region: RegionState) -> None:
    """The present pattern's successors by their counts, blended with the base rates (Witten and Bell)."""
    graph, known, present = region.graph, region.patterns.count, region.graph.recent[0]
    successors, total = 0, known + 1
    for pattern in range(known):
        region.markov[pattern] = 0.0 if present == NONE else probability(graph, present, 0, pattern)
        successors += region.markov[pattern] > 0
        total += graph.occurrences[pattern]
    escape = _ESCAPE * successors / (_ESCAPE * successors + graph.departures[present]) if successors else 1.0
    for pattern in range(known):
        base_rate = graph.occurrences[pattern] / total
        region.markov[pattern] = (1 - escape) * region.markov[pattern] + escape * base_rate
    region.novelty = escape * (known + 1) / total


@compiled
def _is_predicted(region: RegionState, pattern: int) -> bool:
    missing = ACTIVE_COLUMNS - region.patterns.widths[pattern]
    for place in range(region.patterns.widths[pattern]):
        missing += 1 - region.predicted[unsigned(region.patterns.columns[pattern, place])]
        if missing > _MAX_MISSING:
            break
    return bool(missing <= _MAX_MISSING)


@compiled
def _mix_in_memory(region: RegionState) -> None:
    """Move a learned share of the known patterns' probability to those whose columns the memory predicts."""
    layer, known, favoured = region.memory.segments, region.patterns.count, 0.0
    for column in range(len(region.predicted)):
        region.predicted[column] = 0
    for place in range(list_active_segments(region.memory)):
        region.predicted[unsigned(layer.cells[layer.chosen[place]]) // unsigned(layer.cells_per_column)] = 1
    for pattern in range(known):
        region.local[pattern] = region.markov[pattern] * _is_predicted(region, pattern)
        favoured += region.local[pattern]
    weight = region.patterns.weights[region.graph.recent[0], MEMORY] if favoured else 0.0
    gain = weight * (1 - region.novelty) / favoured if favoured else 0.0
    for pattern in range(known):
        region.local[pattern] = (1 - weight) * region.markov[pattern] + gain * region.local[pattern]


@compiled
def predict(region: RegionState) -> None:
    """Put in `chances` each pattern's probability of coming next, as the region alone sees it."""
    _predict_from_graph(region)
    _mix_in_memory(region)
    for pattern in range(region.patterns.count):
        region.chances[pattern] = region.local[pattern]


@compiled
def apply_feedback(region: RegionState, parent: RegionState, parts: Integers) -> None:
    """Feedback. The region knows how likely it is to leave its group, and the parent knows for which.

    `parts` holds this region's group in each of the parent's patterns.
    """
    groups, present = region.patterns.groups, region.graph.recent[0]
    if present == NONE or region.group == NONE or groups[present] != region.group:
        return
    leaving = fed_back = 0.0
    for pattern in range(region.patterns.count):
        if groups[pattern] != NONE and groups[pattern] != region.group:
            region.shares[groups[pattern]] += region.local[pattern]
            leaving += region.local[pattern]
    for pattern in range(parent.patterns.count):
        if parts[pattern] != NONE and region.shares[parts[pattern]] > 0:
            region.feedback[parts[pattern]] += parent.chances[pattern]
            fed_back += parent.chances[pattern]
    weight = region.patterns.weights[present, PARENT]
    for pattern in range(region.patterns.count):
        group = groups[pattern]
        if group != NONE and group != region.group:
            gain = leaving * region.feedback[group] / region.shares[group]
            region.chances[pattern] *= 1 + weight * (gain - fed_back)
    for pattern in range(region.patterns.count):
        region.shares[groups[pattern]] = region.feedback[groups[pattern]] = 0


@compiled
def _update_weight(region: RegionState, expert: int, before: float, after: float) -> None:
    """Move an expert's weight towards its share of the probability that the pattern was given."""
    weights = region.patterns.weights[region.graph.recent[0]]
    share = 1 - (1 - weights[expert]) * before / after
    weights[expert] += _WEIGHT_RATE * (share - weights[expert])
    weights[expert] = min(max(weights[expert], MIN_WEIGHT), MAX_WEIGHT)


@compiled
def _memorise(region: RegionState, pattern: int, bits: Indices) -> int:
    """Learn an occurrence of a pattern, or of a new one, and return its number."""
    known = region.patterns
    if pattern == NONE:
        pattern, known.count = known.count, known.count + 1
    elif region.graph.recent[0] != NONE:
        _update_weight(region, MEMORY, region.markov[pattern], region.local[pattern])
        _update_weight(region, PARENT, region.local[pattern], region.chances[pattern])
    observe(region.graph, pattern, 0)
    known.seen[pattern], region.learned = region.steps, region.learned + 1
    if region.graph.occurrences[pattern] <= VOTES:
        vote(known, pattern, bits, region.graph.occurrences[pattern])
        shaped = region.inputs[: list_pattern(known, pattern, region.inputs)]
        known.widths[pattern] = compute_columns(region.pooler, shaped, True)
        adapt_synapses(region.pooler)
        for place in range(known.widths[pattern]):
            known.columns[pattern, place] = region.pooler.active[place]
    return pattern


@compiled
def _starts_phrase(region: RegionState, pattern: int) -> bool:
    """Whether a pattern that came unexpected is a new beginning: it says by itself what follows."""
    likeliest = 0.0
    if pattern != NONE and region.since_reset >= _OPENING:
        for successor in range(region.patterns.count):
            likeliest = max(likeliest, probability(region.graph, pattern, 0, successor))
    return likeliest >= _EXPECTED


@compiled
def _step_memory(region: RegionState, pattern: int, learn: bool, restart: bool) -> None:
    """Step the temporal memory. To restart, it takes the pattern again with no context.

    A memory that never restarted would gain new contexts at every random branch, and know none well.
    """
    columns = region.patterns.columns[pattern][: 0 if pattern == NONE else region.patterns.widths[pattern]]
    for again in range(1 + restart):
        if again:
            deactivate_cells(region.memory)
        compute(region.memory, columns, learn and not again)


@compiled
def _update_group(region: RegionState, previous: int, pattern: int) -> None:
    """Enter the pattern's group. One that lasts must come twice running, so that a stray is passed over."""
    groups = region.patterns.groups
    if pattern != NONE and groups[pattern] != NONE:
        confirmed = previous != NONE and groups[previous] == groups[pattern]
        if confirmed or region.group == NONE or not region.persistent[groups[pattern]]:
            region.group = groups[pattern]


@compiled
def step_region(region: RegionState, bits: Indices, learn: bool) -> None:
    """One step on the input's bits, after `predict`, and once `can_learn` holds."""
    previous, pattern = region.graph.recent[0], recognise(region.patterns, bits)
    region.surprise = max(-math.log2(region.novelty if pattern == NONE else region.chances[pattern]), 0.0)
    expected = pattern != NONE and region.local[pattern] >= _EXPECTED
    if learn:
        pattern = _memorise(region, pattern, bits)
    region.graph.recent[0] = pattern
    _step_memory(region, pattern, learn, not expected and _starts_phrase(region, pattern))
    _update_group(region, previous, pattern)
    region.steps, region.since_reset = region.steps + 1, region.since_reset + 1

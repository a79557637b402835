"""A region, as users call it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats, Integers
from neocort.core.batch import SDRBatch
from neocort.core.checks import whole
from neocort.core.errors import InputError
from neocort.core.jit.simd import LANES
from neocort.core.sdr import SDR, as_sdr
from neocort.hierarchy.base import MAX_INPUTS, RegionModel
from neocort.hierarchy.grouping import best_groups, inherit_names, persistent
from neocort.hierarchy.kernel import RegionState
from neocort.hierarchy.patterns import ACTIVE_COLUMNS, patterns, recognise
from neocort.hierarchy.tree import Tree, step_rows, tree
from neocort.htm.connections.segments import NONE
from neocort.htm.ranking import as_top
from neocort.htm.spatial_pooler import SpatialPooler
from neocort.htm.temporal_memory import TemporalMemory
from neocort.zeta.markov import MarkovGraph

_SHORTEST_WAIT, _LONGEST_WAIT = 64, 2048  # learning steps between one grouping and the next
_MAX_EDGES = 2**17
_NO_BITS = SDR(1).sparse


class Prediction(NamedTuple):
    """An input that may come next."""

    bits: SDR
    chance: float


@dataclass(frozen=True, eq=False)
class Region(RegionModel):
    """A spatial pooler with a temporal memory, which predicts its next input and names the cause of it.

    It memorises its inputs as patterns, and counts which follows which. Patterns that follow one
    another form a group, and the present group changes more slowly than the input does.

    Args:
        inputs: The number of input bits.
        columns: The number of columns, of which 20 are active.
        cells_per_column: How many contexts a column can tell apart.
        similarity: The share of its bits that an input must have in common with a pattern to count as it.
        max_patterns: The cap. At it, the stalest quarter of the patterns is forgotten.
        seed: Decides the pooler's synapses and the memory's choices.

    >>> a, b, c = (SDR.random(400, 20, seed=note) for note in range(3))
    >>> region = Region(400)
    >>> surprises = region.run([a, b, a, c] * 50 + [a])
    >>> region.predict(top=1)[0].bits == b, region.chance(b) > 0.9
    (True, True)

    Hawkins and George 2007, "Hierarchical Temporal Memory: concepts, theory, and terminology".
    """

    inputs: int = 2048

    def _checked(self) -> dict[str, Any]:
        return super()._checked() | {"inputs": whole("inputs", self.inputs, 1, MAX_INPUTS)}

    def __post_init__(self) -> None:
        super().__post_init__()
        self._join(self, 0)

    @cached_property
    def pooler(self) -> SpatialPooler:
        """Its spatial pooler, to inspect."""
        return SpatialPooler(
            self.inputs, self.columns, active=ACTIVE_COLUMNS, stimulus_threshold=1, seed=self.seed
        )

    @cached_property
    def memory(self) -> TemporalMemory:
        """Its temporal memory, to inspect."""
        return TemporalMemory(
            self.columns,
            self.cells_per_column,
            activation_threshold=16,
            matching_threshold=14,
            new_synapses=ACTIVE_COLUMNS,
            initial=0.4,
            decrement=0.05,
            punishment=0.02,
            seed=self.seed,
        )

    @cached_property
    def graph(self) -> MarkovGraph:
        """The transitions between its patterns, to inspect."""
        return MarkovGraph(self.max_patterns, max_edges=_MAX_EDGES)

    def _new_state(self) -> Tree:
        region = RegionState(
            pooler=self.pooler.state,
            memory=self.memory.state,
            graph=self.graph.state,
            patterns=patterns(self.inputs, self.columns, self.max_patterns, self.similarity),
            persistent=np.zeros(self.max_patterns, np.bool_),
            group_at=_SHORTEST_WAIT,
            markov=np.zeros(self.max_patterns),
            local=np.zeros(self.max_patterns),
            chances=np.zeros(self.max_patterns),
            feedback=np.zeros(self.max_patterns),
            shares=np.zeros(self.max_patterns),
            predicted=np.zeros(self.columns, np.uint8),
            inputs=np.zeros(self.inputs + LANES, np.int32),
        )
        return tree([region], [NONE], feedback=False)

    def _join(self, owner: RegionModel, place: int) -> None:
        """Become a hierarchy's region of that number."""
        vars(self).update(_tree=owner.state, _place=place)
        for model in (self, self.pooler, self.memory, self.graph):
            vars(model).update(lock=owner.lock)

    @property
    def _region(self) -> RegionState:
        return self.state.regions[0]

    @property
    def _whole(self) -> Tree:
        """Its own state, or that of the hierarchy which it is in."""
        return vars(self)["_tree"]  # type: ignore[no-any-return]

    def _require_alone(self) -> None:
        if self._whole is not self.state:
            raise InputError(
                "this region is part of a hierarchy: call the hierarchy, or a copy of the region"
            )

    def _advance(self, *arguments: Any) -> None:
        self._require_alone()
        super()._advance(*arguments)

    def reset(self) -> None:
        """End a sequence: the next input is not linked to the last."""
        self._require_alone()
        super().reset()

    def _make_room(self) -> None:
        region = self._region
        if region.patterns.count == self.max_patterns:
            self._forget()
        if region.learned >= region.group_at:
            self._regroup()
        region.memory.make_room(ACTIVE_COLUMNS)
        region.graph.make_room()

    def _forget(self) -> None:
        region = self._region
        kept = np.sort(np.argsort(region.patterns.seen, kind="stable")[self.max_patterns // 4 :])
        region.patterns.keep(kept)
        region.graph.keep(kept)
        parts = self._whole.parts[slice(*self._whole.children[vars(self)["_place"]])]
        parts[:, : len(kept)] = parts[:, kept]

    def _regroup(self) -> None:
        """Group the patterns that have come more than once."""
        region, groups, occurrences = self._region, self._region.patterns.groups, self.graph.occurrences
        familiar = np.flatnonzero(occurrences > 1)
        if len(familiar):
            counts = self.graph.directed()[familiar][:, familiar].tocoo()
            every_name = np.roll(np.arange(self.max_patterns), -1 - groups.max())
            groups[familiar] = inherit_names(
                best_groups(counts), groups[familiar], occurrences[familiar], every_name
            )
            region.persistent[:] = persistent(counts, groups[familiar], self.max_patterns)
        region.group_at = region.learned + min(max(region.learned // 2, _SHORTEST_WAIT), _LONGEST_WAIT)

    def _chances(self) -> Floats:
        step_rows(self._whole, _NO_BITS, np.zeros(1, np.int64), False, np.empty(0))
        return self._region.chances[: self._region.patterns.count]

    def predict(self, top: int = 5) -> list[Prediction]:
        """The likeliest next inputs, best first. In a hierarchy, the parent's feedback is part of it."""
        with self.lock:
            chances = self._chances()
            best = np.argsort(-chances, kind="stable")[: as_top(top)]
            rows = map(SDR.from_dense, self._region.patterns.unpacked(best))
            return list(map(Prediction, rows, chances[best].tolist()))

    def chance(self, bits: SDR | ArrayLike) -> float:
        """The probability that this input comes next. For one like no pattern, that of all such inputs."""
        indices = as_sdr(bits, self.inputs, "the input").sparse
        with self.lock:
            chances, pattern = self._chances(), recognise(self._region.patterns, indices.copy())
            return self._region.novelty if pattern == NONE else float(chances[pattern])

    @property
    def patterns(self) -> SDRBatch:
        """The memorised inputs, oldest first."""
        with self.lock:
            known = self._region.patterns
            bits = known.unpacked(np.arange(known.count))
        return SDRBatch(self.inputs, np.nonzero(bits)[1], bits.sum(axis=1))

    @property
    def group_of(self) -> Integers:
        """Each pattern's group, or -1 if it has none yet."""
        with self.lock:
            return self._region.patterns.groups[: self._region.patterns.count].copy()

    @property
    def pattern(self) -> int:
        """The number of the last input's pattern, or -1."""
        return int(self._region.graph.recent[0])

    @property
    def group(self) -> int:
        """The group that the region is in, or -1. This is its output to a parent."""
        return self._region.group

    @property
    def surprise(self) -> float:
        """Its surprise at the last step, in bits. If it had no input then, 0."""
        return self._region.surprise

    @property
    def steps(self) -> int:
        """How many inputs it has taken."""
        return self._region.steps

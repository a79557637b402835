"""One test for each of the temporal memory's rules, on a memory small enough to follow by hand."""

import pytest

from neocort import SDR, InputError, ParameterError
from neocort.htm import TemporalMemory

A, B, C, D = (SDR(20, range(first, first + 4)) for first in (0, 4, 8, 12))
X = SDR(20, [19])


def small(**settings):
    defaults = {"activation_threshold": 3, "matching_threshold": 2, "new_synapses": 4, "cells_per_column": 1}
    return TemporalMemory(20, **defaults | {"initial": 0.5, "increment": 0.1, "decrement": 0.05} | settings)


def hear(memory, *inputs, learn=True):
    memory.reset()
    return memory.run(inputs, learn).tolist()


def synapses(memory):
    """Those of each segment in column X."""
    return [s.synapses for s in memory.segments() if s.cell // memory.cells_per_column == 19]


def test_an_unpredicted_column_bursts_and_has_one_winner():
    memory = small(cells_per_column=4)
    assert hear(memory, X) == [1]
    assert memory.active_cells.sparse.tolist() == [76, 77, 78, 79]
    assert memory.winner_cells.active == 1


def test_predictive_cells_alone_become_active_and_win():
    memory = small(cells_per_column=4)
    hear(memory, A, B)
    taught = memory.winner_cells
    hear(memory, A)
    assert (memory.predictive_cells, memory.predicted_columns) == (taught, B)
    assert memory.step(B) == 0
    assert memory.active_cells == memory.winner_cells == taught


def test_anomaly_is_the_share_of_active_columns_that_burst():
    memory = small()
    hear(memory, A, B)
    hear(memory, A, B | X)
    assert memory.anomaly == 1 / 5
    assert hear(memory, SDR(20)) == [0]


def test_a_new_segment_grows_to_previous_winners_only():
    memory = small(cells_per_column=4, new_synapses=3, initial=0.3)
    hear(memory, A)
    winners = set(memory.winner_cells.sparse)
    memory.step(X)
    (grown,) = synapses(memory)
    assert set(grown) < winners
    assert list(grown.values()) == [0.3] * 3


def test_no_segment_grows_without_previous_winners():
    memory = small()
    hear(memory, A)
    assert memory.segment_count == 0


def test_a_segment_is_active_only_through_connected_synapses():
    memory = small(initial=0.3)
    assert [hear(memory, A, X)[1] for _ in range(4)] == [1, 1, 1, 0]


def test_a_segment_is_active_only_at_the_threshold():
    memory = small()
    hear(memory, A, X)
    assert [hear(memory, SDR(20, range(count)), X, learn=False)[1] for count in (2, 3)] == [1, 0]


def test_an_active_segment_raises_active_synapses_and_lowers_the_rest():
    memory = small()
    hear(memory, A, X)
    hear(memory, SDR(20, [0, 1, 2]), X)
    assert synapses(memory) == [{0: 0.6, 1: 0.6, 2: 0.6, 3: 0.45}]


def test_permanence_stops_at_one():
    memory = small(increment=0.4)
    for _ in range(3):
        hear(memory, A, X)
    assert synapses(memory) == [dict.fromkeys(range(4), 1.0)]


def test_a_synapse_at_zero_is_removed():
    memory = small(decrement=0.5)
    hear(memory, A, X)
    hear(memory, SDR(20, [0, 1, 2]), X)
    assert synapses(memory) == [{0: 0.6, 1: 0.6, 2: 0.6}]


def test_a_segment_grows_until_new_synapses_are_active():
    memory = small()
    hear(memory, A, X)
    hear(memory, SDR(20, [0, 1, 2]) | B, X)
    (grown,) = synapses(memory)
    assert len(grown) == 5
    assert len(grown.keys() & set(B.sparse)) == 1


def test_the_best_matching_segment_of_a_bursting_column_learns_alone():
    memory = small(initial=0.2)
    hear(memory, A, X)
    hear(memory, B, X)
    hear(memory, SDR(20, [0, 1, 4, 5, 6]), X)
    first, second = synapses(memory)
    assert first == dict.fromkeys(range(4), 0.2)
    assert [second[cell] for cell in (4, 5, 6, 7)] == [0.3, 0.3, 0.3, 0.15]


def test_the_best_matching_segment_decides_the_winner():
    memory = small(cells_per_column=8, initial=0.2)
    hear(memory, A, X)
    first = memory.winner_cells
    assert hear(memory, A, X) == [1, 1]
    assert memory.winner_cells == first


def test_the_cell_with_fewest_segments_wins_when_none_matches():
    memory = small(cells_per_column=4)
    for context in (A, B, C, D):
        hear(memory, context, X)
    assert [segment.cell for segment in memory.segments()] == [76, 77, 78, 79]


def test_ties_between_cells_fall_at_random():
    winners = set()
    for seed in range(30):
        memory = small(cells_per_column=4, seed=seed)
        memory.step(X)
        winners |= set(memory.winner_cells.sparse)
    assert winners == {76, 77, 78, 79}


def test_at_the_cap_the_weakest_synapse_goes():
    memory = small(synapses_per_segment=5, decrement=0)
    hear(memory, A, X)
    hear(memory, SDR(20, [1, 2, 3, 4]), X)
    hear(memory, SDR(20, [0, 1, 2, 5]), X)
    assert sorted(synapses(memory)[0]) == [0, 1, 2, 3, 5]


def test_at_the_cap_the_stalest_segment_goes():
    memory = small(segments_per_cell=2)
    for context in (A, B, A, C):
        hear(memory, context, X)
    assert [sorted(grown) for grown in synapses(memory)] == [A.sparse.tolist(), C.sparse.tolist()]


@pytest.mark.parametrize(("punishment", "after"), [(0.02, 0.48), (0, 0.5)])
def test_a_matching_segment_in_an_inactive_column_is_punished(punishment, after):
    memory = small(punishment=punishment)
    hear(memory, A, X)
    hear(memory, SDR(20, [0]), D)
    hear(memory, SDR(20, [0, 1]), D)
    assert synapses(memory) == [{0: after, 1: after, 2: 0.5, 3: 0.5}]


def test_a_segment_without_synapses_is_removed():
    memory = small(punishment=0.5)
    hear(memory, A, X)
    hear(memory, A, D)
    assert synapses(memory) == []


def test_with_learning_off_it_predicts_but_nothing_changes():
    memory = small(punishment=0.1)
    hear(memory, A, B)
    before = memory.segments()
    assert hear(memory, A, B, C, A, D, learn=False) == [1, 0, 1, 1, 1]
    assert memory.segments() == before


def test_reset_silences_everything():
    memory = small()
    hear(memory, A, B, A)
    memory.reset()
    assert memory.active_cells.active == memory.winner_cells.active == memory.predictive_cells.active == 0
    assert memory.step(B) == 1


def test_external_input_decides_what_comes_next():
    memory, left, right = small(external_inputs=8), SDR(8, range(4)), SDR(8, range(4, 8))
    for cue, ending in ((left, B), (right, C)):
        memory.reset()
        memory.run([SDR(20), ending], external=[cue, SDR(8)])
    for cue, ending in ((left, B), (right, C)):
        memory.step(SDR(20), external=cue, learn=False)
        assert memory.predicted_columns == ending


def test_synapses_grow_only_to_external_winners():
    memory = small(external_inputs=8)
    memory.step(SDR(20), external=SDR(8, range(8)), external_winners=SDR(8, [1, 6]))
    memory.step(X)
    assert synapses(memory) == [{21: 0.5, 26: 0.5}]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: small().step(SDR(21)), "size 21, but must have size 20"),
        (lambda: small().step([3, 4, 5]), "only 0 and 1"),
        (lambda: small().run(A), "sequence of SDRs"),
        (lambda: small().step(A, external=SDR(8)), "external_inputs"),
        (lambda: small(external_inputs=8).step(A, external=SDR(8), external_winners=SDR(8, [1])), "among"),
        (lambda: small(external_inputs=8).run([A, B], external=[SDR(8)]), "1 rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    "settings",
    [
        {"columns": 0},
        {"columns": 2.5},
        {"cells_per_column": 10**9},
        {"matching_threshold": 14},
        {"new_synapses": 33},
        {"synapses_per_segment": 256},
        {"initial": 0},
        {"increment": 1e-6},
        {"punishment": float("nan")},
        {"max_segments": 5},
        {"seed": -1},
    ],
)
def test_an_impossible_parameter_is_named(settings):
    with pytest.raises(ParameterError, match=next(iter(settings))):
        TemporalMemory(**settings)

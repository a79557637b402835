import numpy as np
import pytest

from neocort import SDR, InputError, ParameterError
from neocort.htm import TemporalPooler
from tests.htm.temporal_pooler import reference_2011

SMALL = {"activation_threshold": 4, "matching_threshold": 3, "new_synapses": 6}
NOTES = [SDR(60, range(6 * note, 6 * note + 6)) for note in range(10)]


def study(pooler, *tunes, hearings=20):
    for tune in tunes * hearings:
        pooler.reset()
        pooler.run([NOTES[note] for note in tune])
    pooler.reset()
    return pooler


def notes(columns):
    return sorted(set((columns.sparse // 6).tolist()))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"cells_per_column": 1, "initial": 0.5, "reach": 1},
        {"segments_per_cell": 2, "synapses_per_segment": 7, "punishment": 0.2, "reach": 3},
        {"max_segments": 70, "punishment": 0},
    ],
    ids=["plain", "one cell", "tight caps", "full"],
)
def test_it_matches_the_reference(settings):
    fast = TemporalPooler(**{"columns": 60, "cells_per_column": 3, "seed": 5} | SMALL | settings)
    slow, generator = reference_2011.TemporalPooler(fast), np.random.default_rng(7)
    symbols, symbol, anomalies = [SDR.random(60, 7, generator) for _ in range(6)], 0, []
    for _ in range(200):
        if generator.random() < 0.05:
            fast.reset()
            slow.reset()
        symbol = (symbol + generator.choice([1] * 9 + [2])) % 6
        columns = symbols[symbol].with_noise(generator.choice([0] * 6 + [0.25, 1]), generator)
        columns = columns.subsample(generator.choice([7] * 18 + [0, 2]), generator)
        learn = generator.random() < 0.95
        assert fast.step(columns, learn).sparse.tolist() == sorted(slow.step(columns.sparse.tolist(), learn))
        assert fast.learning_cells.sparse.tolist() == sorted(slow.history[slow.steps - 1][1])
        assert fast.predictive_cells.sparse.tolist() == sorted(slow.expecting)
        anomalies.append(fast.anomaly if columns.active else 1)
    assert fast.segments() == slow.listing()
    assert min(anomalies) == 0, "nothing was ever predicted, so the comparison shows little"


def test_prediction_reaches_further_back_with_practice_and_no_further_than_reach():
    pooler, reached = TemporalPooler(60, 4, output="columns", reach=4, **SMALL), []
    for _ in range(12):
        study(pooler, range(8), hearings=1)
        reached.append(max(notes(pooler.step(NOTES[0], learn=False))))
    assert reached == sorted(reached)
    assert set(reached) == {0, 1, 2, 3, 4}


def test_updates_wait_until_the_prediction_is_settled():
    pooler = study(TemporalPooler(60, 4, **SMALL), [0, 1, 2], hearings=2)
    before = pooler.segments()
    pooler.step(NOTES[0])
    assert pooler.queued_updates
    assert pooler.segments() == before
    pooler.step(NOTES[1])
    assert pooler.segments() != before


def test_a_continuation_that_stops_coming_is_forgotten():
    pooler = study(TemporalPooler(60, 4, output="columns", **SMALL), [0, 1, 2], [0, 1, 3])
    assert notes(pooler.step(NOTES[0])) == [0, 1, 2, 3]
    assert notes(study(pooler, [0, 1, 3], hearings=30).step(NOTES[0])) == [0, 1, 3]


def test_synapses_come_only_from_other_columns():
    segments = study(TemporalPooler(60, 4, **SMALL), [0, 0, 0, 0]).segments()
    assert segments
    assert all(source // 4 != cell // 4 for cell, synapses in segments for source in synapses)


def test_both_outputs_are_the_union_of_active_and_predictive_cells():
    by_cell, by_column = (
        study(TemporalPooler(60, 4, output=output, **SMALL), [0, 1, 2, 3], [4, 1, 2, 5])
        for output in ("cells", "columns")
    )
    cells, columns = by_cell.run([NOTES[4], NOTES[1]])[1], by_column.run([NOTES[4], NOTES[1]])[1]
    assert cells == by_cell.active_cells | by_cell.predictive_cells == by_column.output_cells
    assert columns == by_cell.output_columns
    assert notes(columns) == [1, 2, 5]


def test_bad_settings_and_input_are_refused():
    with pytest.raises(ParameterError, match="output"):
        TemporalPooler(output="rows")
    with pytest.raises(ParameterError, match="reach"):
        TemporalPooler(2**14, 64, reach=1000)
    with pytest.raises(InputError, match="size 2048"):
        TemporalPooler().step(NOTES[0])

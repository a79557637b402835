import numpy as np
import pytest

from neocort.experiments import high_order
from neocort.experiments.tasks.high_order import LENGTH, SWAP, Task, accuracy, hits, learning_times


@pytest.mark.parametrize("endings", [1, 2, 4])
def test_pairs_share_a_middle_and_no_ending(endings):
    task = Task(0, endings)
    assert [len(stem) + 1 for stem in task.stems] == [7] * 4 + [8] * 4
    for one in range(0, 8, 2):
        first, second = task.stems[one : one + 2]
        assert (first[0] == second[0], first[1:] == second[1:]) == (False, True)
        assert len({*task.lasts[one], *task.lasts[one + 1]}) == 2 * endings


def test_a_guesser_that_ignores_the_first_symbol_gets_a_half():
    task = Task(0)
    by_tail = {tuple(stem[-5:]): last[0] for stem, last in zip(task.stems, task.lasts, strict=True)}

    def guess(symbols, top):
        return np.array([[by_tail.get(tuple(symbols[row - 4 : row + 1]))] for row in range(len(symbols))])

    assert hits(guess, task.stream(5000)).mean() == pytest.approx(0.5, abs=0.06)


def test_times_count_to_the_95th_hit_in_the_window():
    stream = Task(0).stream(LENGTH, SWAP)
    right, swap = np.ones(len(stream.ends), bool), np.searchsorted(stream.ends, SWAP)
    right[:20] = right[swap : swap + 30] = False
    to_learn, to_relearn = learning_times(stream, accuracy(right))
    assert (to_learn, to_relearn) == (stream.ends[20 + 94] + 1, stream.ends[swap + 30 + 94] + 1 - SWAP)
    right[swap:] = False
    assert learning_times(stream, accuracy(right)) == (to_learn, np.inf)


def test_the_default_model_meets_its_targets():
    learning = high_order.learning(high_order.default_model, [7])
    assert learning.to_learn <= 2500
    assert learning.to_relearn <= 1400
    assert high_order.with_endings(4, [7])[-1] >= 0.99
    some_dead, most_dead = high_order.with_dead_cells([0.4, 0.8], [7])
    assert some_dead >= 0.95 > 0.5 > most_dead

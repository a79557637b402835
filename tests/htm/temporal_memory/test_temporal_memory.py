"""What the temporal memory does with sequences, at full size."""

import numpy as np

from neocort import SDR
from neocort.htm import TemporalMemory

SYMBOLS = {name: SDR(2048, range(40 * place, 40 * place + 40)) for place, name in enumerate(
    ["F", "E", "C", "A", "1", "2", "3", "4", "5", "I", "am", "a", "boy", "girl"]
)}  # fmt: skip


def hear(memory, sequence, times=1, learn=True):
    for _ in range(times):
        memory.reset()
        anomalies = memory.run([SYMBOLS[name] for name in sequence.split()], learn)
    return anomalies.tolist()


def predicted_after(memory, sequence):
    hear(memory, sequence, learn=False)
    return {name for name, columns in SYMBOLS.items() if memory.predicted_columns.matches(columns, 30)}


def test_a_new_melody_bursts_throughout_and_a_learned_one_only_at_its_start():
    memory = TemporalMemory()
    assert hear(memory, "F E C A") == [1, 1, 1, 1]
    assert hear(memory, "F E C A", times=10) == [1, 0, 0, 0]


def test_one_hearing_is_enough_when_synapses_start_connected():
    memory = TemporalMemory(initial=0.5)
    hear(memory, "F E C A")
    assert hear(memory, "F E C A") == [1, 0, 0, 0]


def test_an_opening_note_predicts_several_continuations_and_a_later_one_its_own():
    memory = TemporalMemory()
    hear(memory, "F E C A", times=10)
    hear(memory, "F C F A", times=30)
    assert predicted_after(memory, "F") >= {"E", "C"}
    assert predicted_after(memory, "F C F") == {"A"}
    assert memory.active_cells.active == 40


def test_one_cell_a_column_cannot_tell_contexts_apart():
    memory = TemporalMemory(cells_per_column=1)
    hear(memory, "1 2 3 4 5 4 3 2 1", times=40)
    assert predicted_after(memory, "1 2") == {"1", "3"}


def test_many_cells_a_column_predict_exactly():
    memory, sequence = TemporalMemory(punishment=0.05), ["1", "2", "3", "4", "5", "4", "3", "2", "1"]
    hear(memory, " ".join(sequence), times=100)
    for length in range(1, len(sequence)):
        assert predicted_after(memory, " ".join(sequence[:length])) == {sequence[length]}


def test_a_shared_beginning_predicts_both_endings():
    memory = TemporalMemory()
    for _ in range(10):
        hear(memory, "I am a boy")
        hear(memory, "I am a girl")
    assert predicted_after(memory, "I am a") == {"boy", "girl"}


def test_a_continuation_that_stops_occurring_is_forgotten():
    memory = TemporalMemory(punishment=0.02)
    hear(memory, "I am a boy", times=10)
    hear(memory, "I am a girl", times=10)
    assert predicted_after(memory, "I am a") == {"boy", "girl"}
    hear(memory, "I am a girl", times=30)
    assert predicted_after(memory, "I am a") == {"girl"}


def test_a_full_memory_stops_growing_and_goes_on_learning():
    memory, generator = TemporalMemory(max_segments=4000), np.random.default_rng(0)
    sizes = []
    for _ in range(6):
        memory.run([SDR.random(2048, 40, generator) for _ in range(500)])
        assert memory.segment_count <= 4000
        sizes.append(memory.nbytes)
    assert len(set(sizes[2:])) == 1
    assert hear(memory, "F E C A", times=10) == [1, 0, 0, 0]


def test_a_stream_that_moves_to_other_columns_can_use_all_the_memory_there():
    memory, generator = TemporalMemory(128, 4, max_segments=4000), np.random.default_rng(0)
    for first in range(0, 128, 32):
        for _ in range(8):
            memory.run([SDR(128, first + generator.choice(32, 3, replace=False)) for _ in range(250)])
        assert sum(first <= segment.cell // 4 < first + 32 for segment in memory.segments()) > 2900

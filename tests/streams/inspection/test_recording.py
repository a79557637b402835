"""What is recorded must be what the public models show when they run alone."""

import numpy as np
import pytest

from neocort import SDR, Detector, SDRBatch
from neocort.encoders import RandomScalarEncoder
from neocort.htm import SpatialPooler, TemporalMemory
from neocort.streams.inspection import recording, replay
from neocort.streams.inspection.recording import record_detector, record_memory


def record(detector, values, times=None, **choices):
    times = np.full(len(values), "NaT", "M8[us]") if times is None else times
    return record_detector(detector, values, times, **choices)


def rhythm(rows, noise=0.03):
    return np.sin(np.arange(rows) * np.pi / 10) + np.random.default_rng(0).normal(0, noise, rows)


def predictive(frame):
    return set(frame.owners.tolist())


def assert_shows(frame, memory):
    assert frame.active[frame.active < memory.cells].tolist() == memory.active_cells.sparse.tolist()
    assert frame.winners[frame.winners < memory.cells].tolist() == memory.winner_cells.sparse.tolist()
    assert predictive(frame) == set(memory.predictive_cells.sparse.tolist())
    assert frame.anomaly == memory.anomaly
    for cell, synapses in zip(frame.owners[:2], frame.synapses, strict=False):
        sources = set(synapses[synapses >= 0].tolist())
        held = [{s for s, p in each.synapses.items() if p >= 0.5} for each in memory.segments(int(cell))]
        assert sources in held
        assert len(sources & set(frame.active.tolist())) >= memory.activation_threshold


@pytest.fixture
def short_windows(monkeypatch):
    for name, value in {"MAX_ROWS": 160, "_BEFORE": 15, "_AFTER": 25}.items():
        monkeypatch.setattr(recording, name, value)
    monkeypatch.setattr(replay, "_MIN_STRIDE", 256)


@pytest.mark.usefixtures("short_windows")
@pytest.mark.parametrize("own", [True, False], ids=["a classic detector", "the companion"])
def test_the_textbook_region_is_the_pipeline_of_its_public_parts(own):
    values = rhythm(400)
    values[[0, 390]] = np.nan
    classic = Detector.classic(np.nanmin(values), np.nanmax(values), fields="x")
    found = record(classic if own else Detector(fields="x"), values, row=300)
    frames = {frame.row: frame for window in found.windows for frame in window.frames[1:]}
    assert frames.keys() & {0, 1, 200, 300, 390, 399} == {1, 300, 399}
    encoder, pooler, memory = RandomScalarEncoder(found.bucket), SpatialPooler(454), TemporalMemory()
    for row in np.flatnonzero(np.isfinite(values)):
        bits = encoder.encode(values[row]).sparse
        memory.step(pooler.step(SDR(454, bits)))
        if row in frames:
            assert frames[row].bits.tolist() == bits.tolist()
            assert_shows(frames[row], memory)
    assert predictive(frames[399])


@pytest.mark.usefixtures("short_windows")
def test_recording_in_pieces_gives_the_result_of_one_run():
    values = rhythm(1500)
    values[766:772], values[1200], values[1490] = 6, -40, np.nan
    times = np.datetime64("2024-03-01", "us") + np.arange(1500) * np.timedelta64(1, "m")
    found, alone = record(Detector(fields="x"), values, times).found, Detector(fields="x").run(values, times)
    assert {766, 1200} <= alone.causes.keys()
    np.testing.assert_equal(vars(found), vars(alone))


@pytest.mark.usefixtures("short_windows")
def test_it_opens_at_the_gravest_incident_of_any_field_or_of_the_chosen_one():
    values = np.column_stack((np.zeros(1000), rhythm(1000, 0.2), np.arange(1000) % 7 + rhythm(1000)))
    detector = Detector(fields=["flat", "noisy", "spiked"])
    assert record(detector, values[:50]).place == 1
    values[500, 1], values[800, 2] = 15, 3000

    def opening(**choices):
        found = record(detector, values, **choices)
        assert found.windows[0].fields[0].place == found.place
        return found.place, found.windows[0].centre

    assert opening() == (2, 800)
    assert opening(place=1) == opening(row=500) == (1, 500)
    assert opening(place=0) == (0, 800)
    firsts = {window.centre: window.fields[0].place for window in record(detector, values).windows}
    assert (firsts[500], firsts[800]) == (1, 2)


@pytest.mark.usefixtures("short_windows")
def test_a_window_of_a_wide_stream_has_the_faulty_fields_up_to_a_limit():
    values = np.sin(np.add.outer(np.arange(600) * np.pi / 10, np.arange(20)))
    values[500, 8:] += 100 * np.arange(1, 13)
    window = record(Detector(fields=list("abcdefghijklmnopqrst")), values).windows[0]
    assert window.centre == 500
    assert len(window.fields) == recording.MAX_FIELDS
    assert all(film.readings[500 - window.rows.start].is_news for film in window.fields)


@pytest.mark.usefixtures("short_windows")
def test_a_long_stream_gets_windows_and_a_companion_that_skips(monkeypatch):
    monkeypatch.setattr(recording, "COMPANION_ROWS", 400)
    values = rhythm(4000)
    values[[1000, 2000, 3000]] = 5, 800, 90
    windows = record(Detector(fields="x"), values).windows
    assert [window.centre for window in windows] == [2000, 3999, 0, 3000]
    assert [window.learned for window in windows] == [140, 420, 0, 280]


@pytest.mark.parametrize("size", [1e-9, 1e300])
def test_the_companion_tells_values_apart_in_any_unit(size):
    frames = record(Detector(fields="x"), np.array([1, 2, 1]) * size).windows[0].frames
    assert frames[1].bits.tolist() == frames[3].bits.tolist() != frames[2].bits.tolist()


@pytest.mark.usefixtures("short_windows")
def test_a_memory_is_recorded_with_its_external_input_and_opens_at_its_surprise():
    known = [SDR.random(200, 20, seed) for seed in range(6)]
    inputs = SDRBatch.of([known[5 if row == 200 else row % 5] for row in range(300)], 200)
    external = SDRBatch.of([SDR(9, [row % 5]) for row in range(300)], 9)
    memory = TemporalMemory(200, 1, external_inputs=9, punishment=0.01)
    found = record_memory(None, memory, inputs, external, None, True)
    assert memory.segment_count == 0
    assert found.windows[0].centre in (200, 201)  # the stranger, or the row that it could not predict
    frames = {frame.row: frame for window in found.windows for frame in window.frames}
    for row in range(300):
        assert memory.step(inputs[row], external=external[row]) == found.found.score[row]
        if row in frames:
            assert_shows(frames[row], memory)
            assert frames[row].active[-1] == 200 + row % 5

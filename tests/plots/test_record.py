import dataclasses
import pickle

import numpy as np
import pytest

from neocort import Detector
from neocort.core.errors import InputError
from neocort.plots import DetectionReport, StreamRecord


def feed(record, data, size):
    for start in range(0, len(data["score"]), size):
        batch = {name: column[start : start + size] for name, column in data.items() if name != "causes"}
        causes = {row - start: text for row, text in data["causes"].items() if 0 <= row - start < size}
        record.add(**batch, causes=causes)
    return record


def small_record(points=256):
    record = StreamRecord(["load"])
    record.shrink(points)
    return record


@pytest.mark.parametrize("size", [1, 7, 128, 1000])
def test_incidents_span_batches_and_end_at_recovery_or_the_next_alert(detections, size):
    incidents = [(100, 300, 0.6, "a"), (400, 5, 0.9, "b"), (512, 1, 0.7, "c"), (990, 10, 0.8, "d")]
    described = feed(small_record(), detections(1000, incidents, learning=50), size).describe()
    assert [(each["first"], each["last"], each["peak"], each["note"]) for each in described["incidents"]] == [
        (400, 404, 0.9, "b"),
        (990, 999, 0.8, "d"),
        (512, 512, 0.7, "c"),
        (100, 399, 0.6, "a"),
    ]
    assert [(each["first"], each["last"]) for each in described["learning"]] == [(0, 49)]
    assert (described["incidentCount"], described["status"]) == (4, "incident")
    assert described["incidents"][-1]["end"] - described["incidents"][-1]["start"] == 299 * 60_000


def test_a_million_rows_keep_their_spikes_and_the_rows_round_an_incident(detections, unpack):
    data = detections(1_000_000, [(500_000, 20, 0.9, "opens a batch")])
    spikes = [3, 77_777, 654_321, 999_990]
    data["values"][spikes, 0] = [50, -40, 30, 20]
    rows, _, values = unpack(feed(small_record(4096), data, 50_000).describe()["fields"][0]["points"])
    assert len(rows) < 2 * 4096
    assert set(spikes) | set(range(499_900, 500_120)) <= set(rows)
    np.testing.assert_array_equal(values, data["values"][rows.astype(int), 0])


def test_memory_is_bounded_even_when_every_row_alerts(detections):
    data = detections(5000, [(row, 1, 0.5 + row / 10_000, "cause") for row in range(5000)])
    record = small_record()
    for _ in range(40):
        record.add(**data)
    described = record.describe()
    assert len(pickle.dumps(record)) < 100_000
    assert described["incidentCount"] == 200_000
    assert [each["first"] % 5000 for each in described["incidents"][:32]] == [4999] * 32


def test_a_pickled_record_goes_on_as_if_never_stopped(detections):
    record = feed(small_record(), detections(1010, [(990, 20, 0.6, "open")]), 50)
    copy = pickle.loads(pickle.dumps(record))
    assert feed(copy, detections(500), 50).describe() == feed(record, detections(500), 50).describe()


def test_the_caller_may_reuse_its_arrays(detections):
    data, record = detections(10, [(5, 2, 0.9, "x")]), small_record()
    expected = feed(small_record(), data, 10).describe()
    record.add(**data)
    for name in ("values", "score", "alert", "status", "times"):
        data[name][:] = 0
    assert record.describe() == expected


def test_earlier_streams_shrink_to_make_room(detections):
    report = DetectionReport()
    report.add("first", fields=["load"], **detections(50_000))
    before = len(pickle.dumps(report.streams["first"]))
    for number in range(1000):
        report.include(str(number), StreamRecord(["load"]))
    assert len(pickle.dumps(report.streams["first"])) < before / 20


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values": np.zeros((10, 2))}, "values have shape"),
        ({"alert": np.zeros(9)}, "alert has shape"),
        ({"status": np.full(10, 3)}, "status must be"),
        ({"times": np.arange(10)}, "datetime64"),
        ({"causes": {10: "late"}}, "row within the batch"),
        ({"lower": np.zeros((10, 2))}, "lower has shape"),
        ({"timezone": "Europe/Berlim"}, "such as Europe/Berlin"),
        ({"offsets": np.zeros(10)}, "timedelta64"),
        ({"fields": ["other"]}, "had the fields"),
    ],
)
def test_a_bad_batch_is_refused_whole(detections, change, message):
    report = DetectionReport()
    report.add("s", fields=["load"], **detections(10))
    before = report.streams["s"].describe()
    with pytest.raises(InputError, match=message):
        report.add("s", **{"fields": ["load"]} | detections(10) | change)
    assert report.streams["s"].describe() == before


def detected(values, times, size, skipped=0):
    """What a record shows of a detector's results, given in batches, from the `skipped` row on."""
    detector, record = Detector(), StreamRecord(["value"])
    edges = sorted({0, skipped, *range(skipped, len(values), size), len(values)})
    for rows in map(slice, edges, edges[1:]):
        batch = {"values": values[rows], "times": None if times is None else times[rows]}
        found = detector.run(**batch)
        results = {name: getattr(found, name) for name in ("score", "alert", "incidents", "lower", "upper")}
        if rows.start >= skipped:
            record.add(**batch, **results, status=found.status_code)
    return record.describe()


@pytest.mark.parametrize("is_timed", [True, False])
def test_a_detectors_incidents_lie_on_their_own_rows_in_any_batches(is_timed):
    values = np.random.default_rng(0).normal(100, 1, 3000)
    values[1000:1006], values[2000:2010], values[2995:] = 130, 900, 40
    times = np.datetime64("2024-03-01", "us") + np.arange(3000) * np.timedelta64(5, "m") if is_timed else None
    incidents = sorted(Detector().run(values, times).incidents, key=lambda each: -each.severity)
    moments = [[each.start, each.peak, each.end] for each in incidents]
    rows = times.searchsorted(moments).tolist() if is_timed else moments
    assert {1000, 2000, 2995} <= {first for first, _, _ in rows}
    for size in (1, 7, 3000):
        listed = detected(values, times, size)["incidents"]
        assert [[each["first"], each["worst"], each["last"]] for each in listed] == rows
        assert [each["ongoing"] for each in listed] == [each.ongoing for each in incidents]
    (earlier,) = (each for each in detected(values, times, 500, skipped=2003)["incidents"] if each["earlier"])
    (whole,) = (each for each in listed if each["first"] == 2000)
    assert earlier["first"] == 0
    assert all(earlier[name] == whole[name] for name in ("start", "end", "rows", "severity", "note"))


def test_the_gravest_of_very_many_incidents_are_kept_with_the_band_of_their_rows(service, unpack):
    record, template = small_record(), service["incidents"][0]
    for batch in range(40):
        rows = np.arange(5000) + 5000 * batch
        incidents = [
            dataclasses.replace(template, start=row, end=row, peak=row, severity=float(row % 70_000))
            for row in rows[::10].tolist()
        ]
        alert, values = rows % 10 == 0, np.sin(rows)
        record.add(
            values=values, score=alert, alert=alert, status=1 + alert, upper=values + 1, incidents=incidents
        )
    described = record.describe()
    assert len(pickle.dumps(record)) < 200_000
    assert described["incidentCount"] == 20_000
    assert [each["first"] for each in described["incidents"][:3]] == [69_990, 139_990, 69_980]
    rows, _, values = unpack(described["fields"][0]["points"])
    assert set(range(69_970, 70_010)) <= set(rows)
    np.testing.assert_array_equal(unpack(described["fields"][0]["band"])[2], values + 1)


@pytest.mark.parametrize("size", [1, 3, 8])
def test_a_counters_rate_spans_batches_gaps_and_resets_and_the_rows_before_it_was_known(unpack, size):
    readings = np.array([0, 60, 120, np.nan, 360, 10, 70, 130])
    minutes = np.datetime64("2024-03-01") + np.array([0, 1, 2, 3, 4, 5, 6, 6]).astype("timedelta64[m]")
    record = StreamRecord(["bytes"])
    for rows in (slice(start, start + size) for start in range(0, 8, size)):
        calm = {name: np.ones(8)[rows] * (name == "status") for name in ("score", "alert", "status")}
        band = {
            "expected": np.array([0, 0, 0, 180, 240, 420, 70, 70.0])[rows],
            "counted": np.arange(8)[rows] > 2,
        }
        record.add(values=readings[rows], times=minutes[rows], **calm, **band)
        (field,) = record.describe()["fields"]
    assert field["per"] == "second"
    np.testing.assert_array_equal(unpack(field["points"])[2], [np.nan, 1, 1, np.nan, 2, np.nan, 1, np.nan])
    np.testing.assert_array_equal(unpack(field["band"])[0], [np.nan] * 3 + [1, 1, 1, 1, np.nan])


def test_a_field_that_was_taken_for_a_counter_only_briefly_is_drawn_as_it_is(detections, unpack):
    data, record = detections(100), StreamRecord(["disk"])
    record.add(**data, counted=np.arange(100) // 20 == 1)
    np.testing.assert_array_equal(unpack(record.describe()["fields"][0]["points"])[2], data["values"][:, 0])

import pickle

import numpy as np
import pytest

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

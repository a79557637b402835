import copy
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import neocort
from neocort import SDR, Detector, InputError, ParameterError, inspect
from neocort.htm import SpatialPooler, TemporalMemory
from neocort.plots import inspection
from neocort.plots.reasons import ERROR_WORDS, PREDICTOR_WORDS
from neocort.streams.detection.errors import ERRORS
from neocort.streams.expectation.model import PREDICTORS
from tests.streams.inspection.faults import FAULTS, NAMES, TIMES, service

HOSTILE = "</script><img src=x onerror=alert(1)>"
NOTES = [SDR.random(400, 20, seed) for seed in range(4)]
VALUES = np.where(np.arange(400) == 350, 9, np.sin(np.arange(400) * np.pi / 10))


@pytest.fixture(scope="module")
def view():
    times = pd.date_range("2024-03-01", periods=400, freq="min")
    return inspect(pd.DataFrame({"calm": 1.0, HOSTILE: VALUES}, times), title=HOSTILE)


def expect_text(page, name, text):
    page.locator(f"[data-text={name}]", has_text=text).wait_for()


def place_of(page, cell):
    box = page.locator(".cube").bounding_box()
    x, y = page.evaluate("cell => [inspector.cells.cube.xs[cell], inspector.cells.cube.ys[cell]]", cell)
    return box["x"] + x, box["y"] + y


def test_the_page_opens_at_the_alert_and_plays(view, show):
    page = show(view)
    expect_text(page, "row", "Row 351 · 2024-03-01 05:50")
    expect_text(page, "cause", view.found.causes[350])
    expect_text(page, "field", HOSTILE)
    expect_text(page, "region0", "This tick is 9. A tick before, it predicted")
    page.locator(".code").first.click(position={"x": 2, "y": 2})
    expect_text(page, "cell0", "Cell 0 is")
    page.get_by_role("button", name="calm").click()
    expect_text(page, "reason", "This field is not at fault")
    page.get_by_role("button", name="Textbook region").click()
    expect_text(page, "score", f"{view.found.score[350]:.3f}")
    expect_text(page, "about", "no part in the score")
    page.get_by_label("Row", exact=True).fill("340")
    expect_text(page, "row", "Row 341")
    page.get_by_role("button", name="Show me one").click()
    expect_text(page, "reason", "made it do so")
    page.get_by_label("Row", exact=True).fill("396")
    page.get_by_role("button", name="Play").click()
    expect_text(page, "row", "Row 400")
    assert page.get_by_role("button", name="Play").is_visible()


def test_every_error_and_predictor_has_words():
    assert list(ERROR_WORDS) == [error.name for error in ERRORS]
    assert list(PREDICTOR_WORDS) == list(PREDICTORS)


def test_each_incident_shows_its_field_and_what_raised_it(show):
    frame = pd.DataFrame(service(), pd.DatetimeIndex(TIMES).tz_localize("UTC").tz_convert("+02:00"), NAMES)
    view = inspect(frame)
    page, gravest = show(view), max(view.found.incidents, key=lambda incident: incident.severity)
    expect_text(page, "cause", gravest.cause)
    expect_text(page, "incident", "the gravest of")
    expect_text(page, "row", f"{pd.Timestamp(gravest.start) + pd.Timedelta(hours=2):%Y-%m-%d %H:%M}")
    page.set_viewport_size({"width": 380, "height": 700})
    for fault, field, label in [
        ("job", "cpu", "Missed job"),
        ("gap", "cpu", "Missing values"),
        ("partner", "(in|out)", "Left its partner"),
        ("rate", "Rate of errors", ""),
    ]:
        row = next(row for row in view.found.causes if row in FAULTS[fault])
        page.get_by_label("Incident", exact=True).select_option(str(row))
        expect_text(page, "cause", view.found.causes[row])
        expect_text(page, "field", re.compile(f"^{field}$"))
        expect_text(page, "reason", f"Raised by “{label}")
        assert label in page.locator(".fired").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 380
    expect_text(page, "value", "10 a second, where")
    gap = next(each for each in view.found.incidents if "no values" in each.cause)
    page.get_by_label("Incident", exact=True).select_option(str(TIMES.searchsorted(gap.start)))
    page.get_by_role("button", name=re.compile("Worst on .*, in cpu")).click()
    expect_text(page, "row", f"Row {TIMES.searchsorted(gap.peak) + 1:,}")


def test_a_classic_detector_opens_on_its_own_cube(show):
    page = show(inspect(VALUES[:40], model=Detector.classic(-1, 1)))
    expect_text(page, "about", "The classic detector's own region")
    assert not page.get_by_role("button", name="Textbook region").count()


def test_clicking_a_cell_shows_the_cells_that_made_it_predict(show):
    memory = TemporalMemory(400, 4)
    memory.run(NOTES * 20)
    page = show(inspect(NOTES, model=memory, labels="ABCD", row=1))
    expect_text(page, "value", "B")
    memory.step(NOTES[0])
    before = set(memory.active_cells.sparse.tolist())
    segments = copy.deepcopy(memory).segments
    memory.step(NOTES[1])
    states = dict(page.evaluate("[...inspector.cells.scene.states]"))
    assert {cell for cell in states if states[cell] == "active"} == set(memory.active_cells.sparse.tolist())
    assert states.keys() == set((memory.active_cells | memory.predictive_cells).sparse.tolist())

    cell = page.evaluate(
        "inspector.cells.cube.drawn.findLast(cell => inspector.cells.scene.states.get(cell) == 'active')"
    )
    x, y = place_of(page, cell)
    page.mouse.click(x, y)
    expect_text(page, "subject", f"Column {cell // 4}, cell {cell % 4} is active")
    connected = [{s for s, p in each.synapses.items() if p >= 0.5} & before for each in segments(cell)]
    sources = set().union(*(each for each in connected if len(each) >= 13))
    assert set(page.evaluate("inspector.cells.scene.explain(inspector.cells.cell).synapses.heard")) == sources
    expect_text(page, "reason", f"{len(sources)} cells, active on row 1")

    page.mouse.down()
    page.mouse.move(x + 90, y + 30)
    page.mouse.up()
    page.set_viewport_size({"width": 380, "height": 700})
    page.wait_for_function("() => inspector.cells.cube.aimed.includes('\"yaw\":1.1')")
    assert page.evaluate("[inspector.cells.cell, document.documentElement.scrollWidth]") == [cell, 380]


def test_two_views_work_in_one_notebook(show):
    views = [inspect([5.0]), inspect(NOTES, model=SpatialPooler(400, 100), row=-1)]
    cells = "".join(view._repr_html_() for view in views)
    page = show(SimpleNamespace(write=lambda path: path.write_text(f"<meta charset=utf-8>{cells}", "utf-8")))
    for number, row in enumerate(["Row 1", "Row 4"]):
        expect_text(page.frame_locator("iframe").nth(number), "row", row)


def test_a_page_keeps_to_its_size_by_cutting_windows_round_their_centres(monkeypatch, tmp_path):
    monkeypatch.setattr(inspection, "DATA_BYTES", 30_000)
    noise = [SDR.random(400, 20, seed) for seed in range(600)]
    view = inspect(noise, model=TemporalMemory(400, 4), row=300)
    (rows,) = view.windows
    assert 0 < rows.start < 280 < 320 < rows.stop < 600
    view.write(tmp_path / "view.html")
    data = (tmp_path / "view.html").read_text("utf-8").split('id="data">')[1].split("</script>")[0]
    assert 15_000 < len(data) <= 30_000


def test_a_users_detector_goes_on_from_what_it_knows_and_does_not_change(view):
    detector = Detector()
    detector.run(VALUES[:340])
    found = inspect(VALUES[340:].tolist(), model=detector)
    assert (found.opening, view.opening, view.field) == (10, 350, HOSTILE)
    assert np.array_equal(found.found.score, detector.run(VALUES[340:]).score)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"data": []}, InputError, "no rows"),
        ({"data": np.zeros((2, 2, 2))}, InputError, "shape"),
        ({"data": [1, 2], "times": ["2024-03-01"]}, InputError, "1 times for 2 rows"),
        ({"data": [1, 2], "labels": "A"}, InputError, "1 labels for 2 rows"),
        ({"data": [1, 2], "row": 2}, ParameterError, "row"),
        ({"data": [1, 2], "field": "cpu"}, ParameterError, "no field 'cpu'"),
        ({"data": [[1, 2]], "model": Detector(fields="cpu")}, InputError, "takes 1 fields"),
        ({"data": [1, 2], "model": neocort.Forecaster()}, ParameterError, "not Forecaster"),
        ({"data": NOTES, "model": TemporalMemory(100)}, InputError, "size 100"),
        ({"data": NOTES, "model": (SpatialPooler(400, 50), TemporalMemory(99))}, InputError, "size 99"),
        ({"data": NOTES, "model": TemporalMemory(2**16)}, ParameterError, "at most 1,048,576 cells"),
    ],
)
def test_bad_input_is_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        inspect(**arguments)

"""The report as its reader meets it, in Chromium."""

import numpy as np
import pytest

from neocort.plots import DetectionReport

expect = pytest.importorskip("playwright.sync_api").expect


def drawn(page, panel):
    """The line of the nth chart, the score being the first."""
    line = f"document.querySelectorAll('.plot')[{panel}]?.data?.find((trace) => trace.text)"
    page.wait_for_function(f"() => {line}")
    return page.evaluate(f"() => {line}")


def wait_for_range(page, condition):
    """Wait until the first two charts show one range, `from` to `to`, that meets the condition."""
    page.wait_for_function(f"""() => {{
        const plots = [...document.querySelectorAll('.plot')];
        const [score, field] = plots.map((plot) => plot.layout?.xaxis.range);
        const [from, to] = score ?? [];
        return score && String(score) === String(field) && {condition};
    }}""")


@pytest.fixture(scope="module")
def streams(detections):
    big = detections(1_000_000, [(200_000, 5, 0.6, "weak"), (720_000, 10, 0.9, "strong")])
    big["values"][333_333] = 77.0
    server = detections(1440, [(700, 5, 0.9, "disk 17 is stuck")], fields=20)
    messy, backward, sparse = (detections(1000, [(500, 3, 0.9, "x")]) for _ in range(3))
    messy["times"][[0, 500]] = np.datetime64("NaT", "s")
    messy["times"][700:] -= np.timedelta64(1, "h")
    messy["values"][10] = np.inf
    backward["times"] = backward["times"][::-1]
    sparse["times"], sparse["values"][:] = None, np.nan
    sparse["values"][400] = 5.0
    awkward = {
        "messy": messy,
        "backward": backward,
        "sparse": sparse,
        "one": detections(1),
        "none": detections(0),
    }
    return {"big": big, "server": server, **awkward}


@pytest.fixture(scope="module")
def visit(opened, streams):
    """Go to one of `streams`. They share a page, because loading one takes longer than a test."""
    report = DetectionReport()
    for name, data in streams.items():
        report.add(name, fields=[f"disk {number}" for number in range(data["values"].shape[1])], **data)

    def go_to(name):
        page.evaluate(f"location.hash = 'stream={list(streams).index(name) + 1}'")
        expect(page.locator("h2").first).to_have_text(name)
        return page

    with opened(report) as page:
        yield go_to


def test_a_spike_in_a_million_rows_is_drawn_and_a_click_shows_real_rows(visit, streams):
    page, data = visit("big"), streams["big"]
    line = drawn(page, 1)
    assert max(line["y"]) == 77.0
    assert len(line["y"]) < 3000
    expect(page.locator("tbody tr")).to_contain_text(["strong", "weak"])
    page.click("tbody tr")
    wait_for_range(page, "from.startsWith('2025-07-13') && to.startsWith('2025-07-14')")
    assert drawn(page, 1)["y"] == data["values"][719_899:720_111, 0].tolist()


def test_zoom_is_linked_and_a_cause_brings_its_field_first(visit):
    page = visit("server")
    drawn(page, 1)
    box = page.locator(".fields .nsewdrag").first.bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] * 6.5 / 24, middle)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 12.5 / 24, middle, steps=3)
    page.mouse.up()
    wait_for_range(page, "/01.06:/.test(from) && /01.12:/.test(to)")
    page.get_by_role("button", name="Rows").click()
    wait_for_range(page, "Math.abs(from - 390) < 9 && Math.abs(to - 750) < 9")
    page.mouse.dblclick(box["x"] + 50, middle, delay=20)
    wait_for_range(page, "from < 1 && to > 1440")
    page.click("tbody tr")
    expect(page.locator(".marked h3")).to_have_text(["disk 17"])
    expect(page.locator(".fields h3").first).to_have_text("disk 17")
    page.get_by_label("Find a field").fill("disk 9")
    expect(page.locator(".fields h3:visible")).to_have_text(["disk 9"])
    assert len(drawn(page, 11)["y"]) == 207


def test_a_double_click_shows_all_however_slowly_the_page_answers(visit):
    page = visit("messy")
    drawn(page, 1)
    page.get_by_role("button", name="Rows").click()
    page.get_by_role("button", name="Zoom in").click()
    wait_for_range(page, "from > 300 && to < 700")
    box = page.locator(".fields .nsewdrag").first.bounding_box()
    page.mouse.dblclick(box["x"] + 50, box["y"] + 20, delay=400)  # longer than Plotly allows between clicks
    wait_for_range(page, "from < 1 && to > 1000")


def test_users_text_is_shown_as_text(show, detections):
    texts = [
        "<script>alert(1)</script>",
        "</script><!--<script>",
        '<a href="x">a</a><img src=x> %{y} $data (',
    ]
    report = DetectionReport("</title>" + texts[0])
    for text in texts:
        report.add(text, fields=texts, **detections(100, [(50, 3, 0.9, text)], fields=3))
    page = show(report)
    assert page.title() == page.inner_text("h1") == report.title
    expect(page.locator("tbody td:first-child")).to_have_text(texts)
    expect(page.locator("tbody td:last-child")).to_have_text(texts)
    page.get_by_role("button", name="Incidents").first.click()
    expect(page.locator("tbody td:last-child")).to_have_text(texts)
    page.locator("tbody tr").last.click()
    expect(page.locator(".fields h3")).to_have_text([texts[2], *texts[:2]])
    expect(page.locator("h2").first).to_have_text(texts[2])
    expect(page.locator("tbody tr")).to_contain_text([texts[2]])
    drawn(page, 1)
    assert page.locator("main script, main img, main a[href=x]").count() == 0


def test_an_overview_sorts_filters_and_opens_streams(show, detections):
    report = DetectionReport()
    for number in range(120):
        incidents = [(60, 5, 0.9, "load jumped")] * (number == 77)
        data = detections(100, incidents, learning=100 if number == 5 else 10)
        report.add(f"web-{number}", fields=["load"], **data)
    page = show(report)
    names = page.locator("tbody td:first-child")
    expect(names.first).to_have_text("web-77")
    expect(page.locator(".sparkline path")).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(names).to_have_count(100)
    page.locator("th button").first.dblclick()
    expect(names.first).to_have_text("web-119")
    page.get_by_label("Find a stream").fill("JUMP")
    expect(names).to_have_text(["web-77"])
    page.get_by_label("Find a stream").fill("")
    page.get_by_label("Status").select_option("Still learning")
    names.click()
    expect(page.locator(".notice")).to_contain_text("still learning")
    assert len(drawn(page, 1)["y"]) == 100
    page.go_back()
    expect(names).to_have_text(["web-5"])


def test_awkward_streams_are_drawn(visit):
    line = drawn(page := visit("messy"), 1)
    assert line["x"] == sorted(line["x"])
    assert (line["text"][0], line["text"][700]) == ("row 1", "2024-03-01 10:40 · row 701")
    assert line["y"][10] is None
    assert drawn(visit("backward"), 1)["x"] == list(range(1, 1001))
    assert drawn(visit("sparse"), 1)["y"][400] == 5.0
    expect(page.locator(".fields .point")).to_have_count(1)
    assert len(drawn(visit("one"), 1)["y"]) == 1
    assert drawn(visit("none"), 1)["y"] == []
    expect(page.locator(".notice")).to_contain_text("no rows")


def test_a_lone_stream_opens_at_once_and_a_report_without_streams_says_so(show, detections):
    report = DetectionReport()
    report.add("lone", fields=["load"], **detections(10))
    page = show(report)
    assert len(drawn(page, 1)["y"]) == 10
    page.evaluate("DATA.streams.pop(), route()")
    expect(page.locator("main")).to_have_text("There were no rows.")


@pytest.fixture(scope="module")
def services(opened, service):
    """Go to an address in a report of `service`, a milder stream that scored higher, and a failure."""
    report = DetectionReport()
    mild = {"incidents": service["incidents"][:1], "alert": np.arange(576) == 100, "score": np.ones(576)}
    report.add("mild", **service | mild | {"timezone": None})
    report.add("web", **service)
    report.failures["<b>.csv"] = "line 3 has <i>too many</i> cells"

    def go_to(address, heading):
        page.evaluate(f"location.hash = '{address}'")
        expect(page.locator("main")).to_contain_text(heading)
        return page

    with opened(report) as page:
        yield go_to


def trace(page, panel, name):
    drawn(page, panel)
    return page.evaluate(
        f"document.querySelectorAll('.plot')[{panel}].data.find(({{name}}) => name === '{name}')"
    )


def test_streams_and_incidents_rank_by_severity_under_the_files_that_failed(services):
    page = services("", "Gravest incident")
    expect(page.get_by_role("alert").locator("li")).to_have_text("<b>.csv: line 3 has <i>too many</i> cells")
    expect(page.locator("tbody td:first-child")).to_have_text(["web", "mild"])
    page.get_by_role("button", name="Incidents").first.click()
    expect(page.locator("tbody td.number")).to_have_text(["30", "4", "4", "1.5"])
    expect(page.locator("tbody td:nth-child(4)")).to_have_text(["15 min", "2 h", "2 h", "20 min, ongoing"])


def test_an_incident_tells_of_its_peak_and_brings_its_fields_first(services):
    page = services("stream=2&incident=3", "Europe/Berlin")
    expect(page.locator("tbody tr")).to_contain_text(
        [
            "Peak at 11:15 UTC+2: requests was 0, expected about 316. Also at fault: cpu.",
            "errors rose by 24 per minute, expected about 6.",
            "cpu had no value, expected about 40.",
        ]
    )
    expect(page.locator(".marked h3")).to_have_text(["cpu"])
    page.click("tbody tr")
    expect(page.locator(".marked h3")).to_have_text(["requests", "cpu"])


def test_the_band_and_the_expected_line_are_drawn_and_a_counters_are_rates(services, service):
    page = services("stream=1", "None given")
    np.testing.assert_allclose(trace(page, 1, "expected")["y"], service["expected"][:, 0], atol=0.1)
    assert {*trace(page, 2, "band")["y"]} == {35, 45, None}
    assert drawn(page, 2)["text"][0].startswith("expected 40 (35 to 45)")
    page.locator(".fields h3").last.scroll_into_view_if_needed()
    expect(page.locator(".fields h3").last).to_have_text("errors rate per minute")
    np.testing.assert_allclose(drawn(page, 3)["y"][1:], np.diff(service["values"][:, 2]) / 5)
    np.testing.assert_allclose(trace(page, 3, "expected")["y"][1:], 6, atol=0.01)


def test_times_are_on_the_streams_clock_on_both_sides_of_its_change(services):
    page = services("stream=2&incident=3", "2024-10-26 02:00 UTC+2 to 2024-10-28 00:55 UTC+1")
    expect(page.locator(".tile").nth(3)).to_contain_text("2 days")
    wait_for_range(page, "to.startsWith('2024-10-28T00:57')")
    page.click("tbody tr")
    wait_for_range(page, "from.startsWith('2024-10-26T02:50')")
    assert drawn(page, 0)["x"][1] == "2024-10-26T02:50:00.000"

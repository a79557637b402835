import base64
import shutil
import zlib
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from neocort.streams import Incident

# Chromium would otherwise spend a second on the address bar of each window.
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"]

# Tests wait for what should appear, so this only ends a wait that would last for ever.
_PATIENCE_MS = 180_000


@pytest.fixture
def unpack():
    """Read a packed series back as rows, times and values."""

    def read(text):
        planes = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8).cumsum(dtype=np.uint8)
        return planes.reshape(8, -1).T.copy().view("<f8").reshape(3, -1)

    return read


@pytest.fixture(scope="module")
def detections():
    """Make the arguments of `add` for noise with incidents, given as (first row, length, peak, cause)."""

    def make(rows, incidents=(), fields=1, learning=0):
        values = np.random.default_rng(0).normal(size=(rows, fields))
        score, alert, status = np.zeros(rows), np.zeros(rows, bool), np.ones(rows, np.uint8)
        status[:learning] = 0
        for first, length, peak, _ in incidents:
            alert[first], status[first : first + length], score[first + length - 1] = True, 2, peak
        times = np.datetime64("2024-03-01", "s") + np.arange(rows) * 60
        causes = {first: cause for first, _, _, cause in incidents}
        return dict(times=times, values=values, score=score, alert=alert, status=status, causes=causes)  # noqa: C408

    return make


@pytest.fixture(scope="module")
def service():
    """The arguments of `add` for two days round the end of Berlin's summer time, a row every five minutes.

    `errors` is a counter. An outage overlaps a milder incident that scored higher, and `cpu` ends blank.
    """
    rows = np.arange(576)
    times = np.datetime64("2024-10-26T00:00", "us") + rows * np.timedelta64(5, "m")
    expected = np.column_stack((250 + 100 * np.sin(rows / 45.8), np.full(576, 40.0), np.full(576, 30.0)))
    values = np.round(expected + np.random.default_rng(0).normal(0, 1, (576, 3)) * [8, 2, 3])
    values[100:124, 2], values[110:113, :2], values[570:, 1] = 120, (0, 2), np.nan
    readings = values[:, 2].cumsum()
    expected[:, 2] += readings - values[:, 2]
    values[:, 2] = readings
    score, alert, status = np.full(576, 0.1), np.isin(rows, (100, 110, 572)), np.ones(576, np.uint8)
    status[100:128] = status[572:] = 2
    score[100:124], score[572:] = 0.6, 0.55
    score[101] = 0.99
    incidents = [
        Incident(1, *times[[100, 123, 101]], 4.0, ("errors",), 0.4, 0.1, "errors rose"),
        Incident(2, *times[[110, 112, 111]], 30.0, ("requests", "cpu"), 0.0, 316.0, "outage"),
        Incident(3, *times[[572, 575, 575]], 1.5, ("cpu",), np.nan, 40.0, "cpu is blank", ongoing=True),
    ]
    reach = np.array([21, 5, 9])
    return {
        "fields": ["requests", "cpu", "errors"], "values": values, "counted": np.tile([0, 0, 1], (576, 1)),
        "times": times, "timezone": "Europe/Berlin",
        "score": score, "alert": alert, "status": status, "incidents": incidents,
        "expected": expected, "lower": expected - reach, "upper": expected + reach,
    }  # fmt: skip


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=_PATIENCE_MS)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS, timeout=_PATIENCE_MS)


@pytest.fixture(scope="module")
def opened(browser, tmp_path_factory):
    """Open a report far from UTC, for a `with` block that fails on any script error, dialog or request."""

    @contextmanager
    def open_report(report):
        path, troubles = tmp_path_factory.mktemp("page") / "report.html", []
        report.write(path)
        with browser.new_page(
            viewport={"width": 1400, "height": 900}, timezone_id="Asia/Tokyo", offline=True
        ) as page:
            page.set_default_timeout(_PATIENCE_MS)
            page.on("pageerror", troubles.append)
            page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
            page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
            page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
            page.goto(path.as_uri())
            yield page
        assert troubles == []

    return open_report


@pytest.fixture
def show(opened):
    """Open a report until the end of the test."""
    with ExitStack() as stack:
        yield lambda report: stack.enter_context(opened(report))

import base64
import shutil
import zlib
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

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

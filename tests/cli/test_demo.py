import dataclasses

from neocort.jobs import demo
from tests.jobs.commands import neocort


def test_the_demo_draws_the_stream_and_writes_a_report(tmp_path):
    ran = neocort("demo", "--report", tmp_path / "demo.html")
    assert ran.status == 0
    assert all(word in ran.out for word in ("week 6", "█", "^", *(fault.name for fault in demo.FAULTS)))
    assert '"requests"' in (tmp_path / "demo.html").read_text()


def test_misses_and_false_alerts_are_owned_up_to(monkeypatch):
    real = demo.run_demo()
    causes = {1000: "wolf", demo.FAULTS[1].rows.start + 2: "flat"}
    staged = dataclasses.replace(real, results=dataclasses.replace(real.results, causes=causes))
    monkeypatch.setattr(demo, "run_demo", lambda *_: staged)
    text = " ".join(neocort("demo").out.split())
    assert text.count("MISSED") == 3
    assert "after 30 min flat" in text
    assert "FALSE wolf" in text
    assert "Found 1 of 4 faults, with 1 false alert." in text

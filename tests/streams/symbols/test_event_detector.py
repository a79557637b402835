import numpy as np
import pytest

from neocort import InputError, ParameterError
from neocort.streams import EventDetector

ACTIONS = (["list"], ["open", "read", "close"], ["open", "write", "sync", "close"])


def visits(count, seed=0):
    """A log in which how many actions a visit has, and which, is random."""
    generator, log = np.random.default_rng(seed), []
    while len(log) < count:
        log += ["login", "fail"] * (generator.random() < 0.1) + ["login", "auth"]
        for choice in generator.choice(3, generator.geometric(0.3), p=[0.3, 0.5, 0.2]):
            log += ACTIONS[choice]
        log.append("logout")
    return log


@pytest.mark.parametrize("seed", range(2))
def test_random_branches_raise_no_alert(seed):
    assert EventDetector(seed).run(visits(5000, seed)).causes == {}


def test_a_swap_and_a_skip_each_raise_one_alert_that_says_what_was_expected():
    log = visits(4000)
    swap, skip = log.index("write", 2000), log.index("auth", 3000)
    log[swap : swap + 2], log[skip : skip + 2] = ["sync", "write"], ["logout", "login"]
    found = EventDetector(fields=["action"]).run(log)
    assert found.causes == {
        swap: "action: 'sync' out of order, expected 'read' or 'write'",
        skip: "action: 'logout' out of order, expected 'auth' or 'fail'",
    }
    assert found.status[[0, swap - 1, swap + 1, swap + 50]].tolist() == [
        "learning",
        "normal",
        "incident",
        "normal",
    ]
    assert found.raw[swap - 1] < 0.2 < 0.8 < found.raw[swap]


def test_an_event_that_is_wrong_only_in_a_long_context_is_found():
    jobs = [["get", *"abcd", "sent"], ["put", *"abcd", "stored"]]
    log = [event for job in np.random.default_rng(0).integers(2, size=300) for event in [*jobs[job], "idle"]]
    detector = EventDetector()
    assert not detector.run(log).alert.any()
    fault = detector.run(["get", *"abcd", "stored"])
    assert fault.causes == {5: "event: 'stored' out of order, expected 'sent'"}


def test_a_rare_branch_soon_becomes_normal():
    log = (["a", "b", "c"] * 150 + ["a", "c"]) * 20
    assert 1 <= EventDetector().run(log).alert.sum() <= 2


def test_a_new_event_alerts_unless_new_events_are_usual():
    assert EventDetector().run([*visits(1000), "x" * 500]).cause[-1] == (
        f"event: '{'x' * 57}...' never seen before, expected 'login'"
    )
    named = [event for number in range(1500) for event in ("user", f"id {number}", "done")]
    assert EventDetector(max_symbols=500).run(named).causes == {}


def test_with_learning_off_a_fault_stays_a_fault():
    detector = EventDetector()
    detector.run(["a", "b", "c"] * 200)
    assert detector.run((["a", "b", "c"] * 10 + ["b", "c"]) * 8, learn=False).alert.sum() == 8


def test_sensitivity_moves_the_bar_and_not_the_score():
    log = [*["a", "b", "c"] * 100, "b"]
    usual, dull = (EventDetector(sensitivity=value).run(log) for value in (1, 0.3))
    assert (usual.alert[-1], dull.alert[-1]) == (True, False)
    assert usual.score[-1] == dull.score[-1] > 0.5


def test_a_missing_event_is_no_evidence():
    detector = EventDetector()
    detector.run(["a", "b", "c"] * 100)
    assert detector.step(None) == (0, False, 0, "normal", "")
    assert detector.step("a").score == 0


def test_bad_times_and_fields_are_named():
    with pytest.raises(InputError, match="1 times for 2 events"):
        EventDetector().run(["a", "b"], ["2024-03-01"])
    with pytest.raises(InputError, match="ISO 8601"):
        EventDetector().step("a", "noon")
    with pytest.raises(ParameterError, match="the one field"):
        EventDetector(fields=["a", "b"])

import pytest

from neocort.experiments import melody


def test_each_behaviour_is_as_published():
    *behaviours, chance_of_e, chance_of_f = melody.run().figures
    assert len(behaviours) == 9
    for figure in behaviours:
        if figure.published == "C, E and others":
            assert {"C", "E"} <= set(figure.measured.split())
        else:
            assert figure.measured == figure.published, figure.label
    assert [chance_of_e.measured, chance_of_f.measured] == pytest.approx([0.5, 0.5], abs=0.03)

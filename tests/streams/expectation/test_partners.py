"""A field is predicted from another that it follows."""

import numpy as np
import pytest

from neocort import Detector
from tests.streams.generated import START, noise

NAMES = ["load", "other", "heat"]


def coupled(slope, seed=0):
    """Noise that no field's own past predicts, and of which heat follows load."""
    load = noise(seed=seed)
    return np.c_[load, noise(seed=seed + 10), 70 + slope * (load + noise(seed=seed + 20) / 10)]


@pytest.mark.parametrize("slope", [3, -1e-3])
def test_a_partner_narrows_the_band_of_its_field_alone(slope):
    values = coupled(slope)
    together = Detector().run(values)
    width = np.mean((together.upper - together.lower)[START:], axis=0) / values.std(axis=0)
    assert max(width[0], width[2]) < 1.5 < 4 < width[1]
    assert ((together.lower <= values) & (values <= together.upper))[START:].mean() > 0.98
    assert not together.alert.any()


@pytest.mark.parametrize("slope", [3, -1e-3])
def test_a_field_that_leaves_its_partner_alerts_though_it_looks_as_before(slope):
    values = coupled(slope)
    values[START : START + 60, 2] = coupled(slope, seed=1)[:60, 2]
    ((row, cause),) = Detector(fields=NAMES).run(values).causes.items()
    assert START <= row < START + 20
    assert cause.startswith(("heat: no longer moves with load (", "load: no longer moves with heat ("))
    assert not Detector().run(values[:, 2]).alert[START:].any()


def test_a_fault_is_not_blamed_on_the_partner():
    values = coupled(3)
    values[START : START + 30, 0] += 30
    many = Detector(fields=NAMES).run(values)
    assert [(incident.start, incident.fields) for incident in many.incidents] == [(START, ("load",))]
    np.testing.assert_allclose(many.expected[START : START + 30, 2], 70, atol=10)


def test_a_partner_that_goes_missing_raises_no_alert_in_the_other_field():
    values = coupled(3)
    values[START : START + 200, 0] = np.nan
    assert [incident.fields for incident in Detector(fields=NAMES).run(values).incidents] == [("load",)]

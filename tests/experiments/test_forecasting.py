import pytest

from neocort import InputError
from neocort.experiments import find_experiment


def figures(name, data):
    return {figure.label: figure.measured for figure in find_experiment(name).run(data).figures}


def test_taxi(public_data):
    measured = figures("taxi", public_data)
    assert measured["MAPE of the last value"] == pytest.approx(0.322, abs=0.001)
    assert measured["MAPE"] <= 0.050
    assert measured["MAPE, HTM alone"] <= 0.075
    assert measured["Negative log likelihood"] <= 0.90
    assert measured["MAPE after the change"] <= 0.055
    assert 0.87 <= measured["Outcomes inside the 90% interval"] <= 0.93


def test_hot_gym(public_data):
    measured = figures("hotgym", public_data / "forecast")
    for horizon, last_value, target in (1, 10.37, 4.8), (5, 25.70, 6.2):
        assert measured[f"RMSE {horizon} h ahead of the last value"] == pytest.approx(last_value, abs=0.01)
        assert measured[f"RMSE {horizon} h ahead"] <= target
        assert 0.87 <= measured[f"Outcomes inside the 90% interval {horizon} h ahead"] <= 0.93


@pytest.mark.parametrize("name", ["taxi", "hotgym"])
def test_without_its_data_it_says_where_to_get_it(name, tmp_path):
    with pytest.raises(InputError, match=r"lacks a file.*github\.com"):
        find_experiment(name).run(tmp_path)


def test_a_file_that_is_too_short_is_refused(tmp_path):
    (tmp_path / "nyc_taxi.csv").write_text("value\n1.5\n2.5\n")
    with pytest.raises(InputError, match="has 2 rows"):
        find_experiment("taxi").run(tmp_path)

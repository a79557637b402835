import numpy as np
import pandas as pd
import polars as pl
import pytest

from neocort import Fleet, Forecaster, InputError, ParameterError, load
from neocort.streams.forecasting.backtest import Backtest

ROWS = np.arange(2000)
START, HOUR = np.datetime64("2024-03-01", "us"), np.timedelta64(1, "h")
NOISE_ERROR = np.sqrt(2 / np.pi)  # the mean error of a perfect forecast, under noise of deviation 1


def noise(seed=0, rows=2000):
    return np.random.default_rng(seed).normal(size=rows)


def wave(period=48, rows=ROWS):
    return 10 * np.sin(2 * np.pi * rows / period)


def error(values, horizon=5, times=None, start=1200, **settings):
    point = Forecaster((horizon,), **settings).run(values, times).point[:, 0]
    target = values if values.ndim == 1 else values[:, 0]
    return np.nanmean(np.abs(target[start + horizon :] - point[start:-horizon]))


def inside(values, forecasts, low, high, start=500):
    (horizon,), outcomes = forecasts.horizons, values[start + forecasts.horizons[0] :]
    lower, upper = (forecasts.quantile(share)[start:-horizon, 0] for share in (low, high))
    return np.mean((lower <= outcomes) & (outcomes <= upper))


SIGNALS = {
    "level": 0 * ROWS + 5.0,
    "trend": ROWS / 2,
    "wave": wave(),
    "wave on a trend": wave(24) + ROWS / 20,
    "fractional period": wave(37.3),
    "period 7": 5 * noise(1, 7)[ROWS % 7],
    "jagged period 100": 5 * noise(1, 100)[ROWS % 100],
    "hourly job": 100.0 * (ROWS % 60 == 0),
    "level change": wave() + 50 * (ROWS > 400),
    "new period": np.where(ROWS < 400, wave(50), wave(31)),
}


@pytest.mark.parametrize("signal", SIGNALS.values(), ids=SIGNALS.keys())
def test_it_comes_near_the_noise_with_nothing_given(signal):
    assert error(signal + noise()) < 1.4 * NOISE_ERROR


def test_it_follows_a_trend_beyond_all_values_seen():
    values = 3.0 * ROWS[:300]
    assert Forecaster((1, 20)).run(values).point[-1] == pytest.approx([900, 957], abs=1)


def test_a_horizon_may_be_longer_than_the_period():
    assert error(wave() + noise(), horizon=110) < 1.2 * NOISE_ERROR


@pytest.mark.parametrize("seed", range(3))
def test_it_does_no_harm_where_the_last_value_is_best(seed):
    jumps = noise(seed) * (np.random.default_rng(seed).random(2000) < 0.02)
    for values in np.cumsum(noise(seed)), np.cumsum(jumps):
        assert error(values, start=600) < 1.1 * np.abs(values[605:] - values[600:-5]).mean()


def test_the_memory_learns_what_is_neither_periodic_nor_linear():
    values = [0.3]
    for _ in ROWS:
        values.append(3.9 * values[-1] * (1 - values[-1]))
    without = error(np.array(values), 1, parts=("trend", "seasons"))
    assert error(np.array(values), 1) < without / 4
    assert error(np.array(values), 1, parts="memory") < without / 4


def test_the_clock_carries_a_season_over_gaps():
    hours = ROWS + ROWS // 100 * 17
    values = 5 * noise(1, 24)[hours % 24] + noise()
    assert error(values, 1, START + hours * HOUR) < 1.25 * NOISE_ERROR < error(values, 1)


def test_weekends_are_told_from_weekdays():
    values = wave(24) * (ROWS // 24 % 7 < 5) + noise()
    assert error(values, times=START + ROWS * HOUR) < 1.25 * NOISE_ERROR


@pytest.mark.parametrize(
    "times",
    [START + 0 * ROWS * HOUR, START - ROWS * HOUR, START + ROWS * np.timedelta64(1, "s")],
    ids=["repeated", "falling", "seconds"],
)
def test_times_that_say_nothing_do_no_harm(times):
    assert error(wave() + noise(), times=times) < 1.2 * NOISE_ERROR


def test_a_leading_field_is_found_among_many():
    driver, others = noise(1), np.random.default_rng(2).normal(size=(2000, 20))
    values = np.column_stack((3 * np.roll(driver, 9) + noise(), others, 1e6 * driver + 1e9))
    assert error(values) < 1.2 * NOISE_ERROR
    assert error(values, parts=("memory", "trend", "seasons")) > 2.5 * NOISE_ERROR


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9), (-3, -500)])
def test_unit_and_offset_make_no_difference(unit, offset):
    values = wave() + noise()
    assert error(values * unit + offset) / abs(unit) == pytest.approx(error(values), rel=0.03)


@pytest.mark.parametrize("row", [0, 20, 900])
def test_one_wild_value_is_soon_forgotten(row):
    values = np.where(row == ROWS, 1e12, wave() + noise())
    assert error(values) < 1.25 * NOISE_ERROR
    assert Forecaster().run(values).spread[-1, 0] < 2


@pytest.mark.parametrize(
    "errors",
    [
        noise(),
        np.random.default_rng(1).standard_cauchy(2000),
        np.random.default_rng(1).exponential(size=2000),
    ],
    ids=["normal", "heavy", "skewed"],
)
def test_intervals_hold_what_they_claim(errors):
    values = wave() + errors
    forecasts = Forecaster((3,)).run(values)
    assert inside(values, forecasts, 0.05, 0.95) == pytest.approx(0.9, abs=0.025)
    assert inside(values, forecasts, 0.25, 0.75) == pytest.approx(0.5, abs=0.04)


def test_the_band_is_wide_only_at_the_noisy_hours():
    noisy = ROWS % 24 < 6
    spread = (
        Forecaster().run(wave(24) + noise() * np.where(noisy, 3, 0.3), START + ROWS * HOUR).spread[:-1, 0]
    )
    assert spread[1000:][noisy[1001:]].mean() > 3 * spread[1000:][~noisy[1001:]].mean()


def test_quantiles_never_cross_and_the_point_is_the_median():
    forecasts = Forecaster((1, 7)).run(wave() + np.random.default_rng(0).standard_cauchy(2000))
    shares = [1e-12, 0.001, *np.linspace(0.005, 0.995, 199), 1 - 1e-12]
    assert (np.diff([forecasts.quantile(share) for share in shares], axis=0) >= 0).all()
    assert (forecasts.quantile(0.5) == forecasts.point).all()


@pytest.mark.parametrize("share", [0.001, 0.07, 0.5, 0.6, 0.95, 0.9999])
def test_chance_below_is_the_inverse_of_quantile(share):
    forecasts = Forecaster((1, 7)).run(noise() - 20)
    assert forecasts.chance_below(forecasts.quantile(share))[50:] == pytest.approx(share)


@pytest.mark.parametrize("share", [0, 1, -0.1, 95, np.nan, "0.5"])
def test_an_impossible_quantile_is_refused(share):
    with pytest.raises(InputError, match="above 0 and below 1"):
        Forecaster().run([1.0]).quantile(share)


def test_no_bound_is_negative_until_a_value_has_been():
    values = np.random.default_rng(0).poisson(np.maximum(wave(), 0.1)).astype(float)
    values[1500] = -1
    lowest = Forecaster((1, 5)).run(values).quantile(0.001)
    assert lowest[:1500].min() == 0
    assert lowest[1500:].min() < 0


@pytest.mark.parametrize("constant", [0.0, 0.1, -7e15])
def test_a_constant_is_forecast_exactly(constant):
    forecasts = Forecaster((1, 5)).run(np.full(500, constant), START + ROWS[:500] * HOUR)
    assert all((column == constant).all() for column in forecasts.columns().values())


def test_a_missing_value_still_gets_a_forecast_with_a_wider_band():
    values = wave() + noise()
    values[1500:1700], values[[7, 90]] = np.nan, (np.inf, -np.inf)
    forecasts = Forecaster((5,)).run(values)
    assert np.isfinite(list(forecasts.columns().values())).all()
    assert np.abs(forecasts.point[1500:1700, 0] - wave()[1505:1705]).mean() < 1
    assert forecasts.spread[1699, 0] > 2 * forecasts.spread[1499, 0]


def test_before_the_first_value_there_is_no_forecast():
    np.testing.assert_array_equal(Forecaster().run([None, 4.0, None]).quantile(0.9)[:, 0], [np.nan, 4, 4])


def test_no_forecast_uses_a_later_row():
    values, times = np.column_stack((wave() + noise(), np.roll(noise(), -8))), START + ROWS * HOUR
    whole = Forecaster((1, 5)).run(values, times).columns()
    for cut in 1, 65, 777:
        for name, column in Forecaster((1, 5)).run(values[:cut], times[:cut]).columns().items():
            assert (column == whole[name][:cut]).all()


def test_a_horizon_does_not_depend_on_the_others():
    values = wave() + noise()
    assert (Forecaster((9, 2, 1)).run(values).point[:, 0] == Forecaster(9).run(values).point[:, 0]).all()


def test_without_learning_it_follows_the_stream_but_keeps_its_weights():
    values, forecaster = wave() + noise(), Forecaster((5,))
    forecaster.run(values[:1500])
    before = forecaster.snapshot()[1]
    point = forecaster.run(values[1500:], learn=False).point[:-5, 0]
    assert np.abs(point - values[1505:]).mean() < 1.2 * NOISE_ERROR
    for name, after in forecaster.snapshot()[1].items():
        if name.endswith(("weights", "permanences", "reaches", "regrets")):
            assert np.array_equal(before[name], after)


def test_memory_is_capped():
    forecaster = Forecaster((1, 5))
    forecaster.run(np.random.default_rng(0).standard_t(2, 20_000), START + np.arange(20_000) * HOUR)
    assert forecaster.nbytes < 9e6


@pytest.mark.parametrize(
    "settings",
    [
        *({"horizons": bad} for bad in [(0,), (1, -5), (), (2, 2), (1.5,), "5", (10**6,), range(1, 500)]),
        *({"parts": bad} for bad in [(), ("magic",), ("memory", "memory")]),
        {"target": -1},
        {"target": "c", "fields": ["a", "b"]},
        {"target": 2, "fields": ["a", "b"]},
    ],
    ids=str,
)
def test_impossible_settings_are_refused_by_name(settings):
    with pytest.raises(ParameterError, match=next(iter(settings))):
        Forecaster(**settings)


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_a_table_gets_columns_for_its_target(frame, tmp_path):
    table = frame({"time": START + ROWS[:300] * HOUR, "heat": noise()[:300], "load": wave()[:300]})
    forecaster = Forecaster((2, 1), target="load")
    result = forecaster.run(table)
    assert list(result.columns)[3:] == [
        f"{kind}_{n}" for n in (2, 1) for kind in ("forecast", "lower", "upper")
    ]
    alone = Forecaster((2,)).run(np.column_stack((wave(), noise()))[:300], START + ROWS[:300] * HOUR)
    assert result["forecast_2"].to_list() == alone.point[:, 0].tolist()
    forecaster.save(tmp_path / "model")
    ahead = load(tmp_path / "model").step({"heat": 1.0, "load": wave()[300]}, START + 300 * HOUR)
    assert ahead.point == pytest.approx(wave()[[302, 301]], abs=0.5)


def test_a_target_that_the_first_input_lacks_leaves_the_model_unbound():
    forecaster = Forecaster(target="load")
    with pytest.raises(InputError, match="'load' is not among the fields heat"):
        forecaster.step({"heat": 1.0})
    assert forecaster.step({"heat": 1.0, "load": 7.0}).point.tolist() == [7.0]


def test_a_fleet_forecasts_each_key_as_if_alone():
    values, keys = (wave() + noise())[:400], ["a", "b"] * 200
    together = Fleet(Forecaster((1, 4))).run(values, keys=keys)
    assert (together.quantile(0.9)[1::2] == Forecaster((1, 4)).run(values[1::2]).quantile(0.9)).all()


def test_backtest_pairs_each_forecast_with_its_row_in_any_batches():
    values = np.where(ROWS % 9 == 4, np.nan, wave() + noise())[:300]
    forecaster, backtest = Forecaster((1, 7)), Backtest((1, 7))
    dues = [backtest.add(part, forecaster.run(part)) for part in np.split(values, [0, 3, 4, 5, 100])]
    point = Forecaster((7,)).run(values).point[:-7, 0]
    assert (np.concatenate([due.point for due in dues])[7:, 1] == point).all()
    last = pd.Series(values).ffill().to_numpy()[:-7]
    assert backtest.scores.error[1] == pytest.approx(np.nanmean(np.abs(values[7:] - point)))
    assert backtest.scores.last_value_error[1] == pytest.approx(np.nanmean(np.abs(values[7:] - last)))
    assert backtest.scores.rows[1] == np.isfinite(values[7:]).sum()

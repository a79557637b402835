"""Twenty days of a service at quarter hours, with a fault of each kind that `inspect` must explain."""

import numpy as np

DAY = 96
NAMES = ["in", "out", "cpu", "errors"]
TIMES = np.datetime64("2024-03-04", "us") + np.arange(20 * DAY) * np.timedelta64(15, "m")
FAULTS = {
    "job": range(12 * DAY + 24, 12 * DAY + 36),
    "gap": range(14 * DAY + 40, 14 * DAY + 80),
    "rate": range(16 * DAY + 50, 16 * DAY + 56),
    "partner": range(19 * DAY, 20 * DAY),
}


def service():
    """`out` follows `in`, `cpu` has a job at six each morning, and `errors` is a counter."""
    random, rows = np.random.default_rng(0), np.arange(len(TIMES))
    swings, noise = random.uniform(-10, 10, len(rows)), random.normal(size=(2, len(rows)))
    echo = np.where(np.isin(rows, FAULTS["partner"]), -swings, swings)
    cpu = 10 + noise[0] + 70 * (np.isin(rows % DAY, (24, 25)) & ~np.isin(rows, FAULTS["job"]))
    cpu[FAULTS["gap"]] = np.nan
    rises = np.where(np.isin(rows, FAULTS["rate"]), 9000, random.poisson(450, len(rows)))
    return np.column_stack((100 + swings, 200 + 2 * echo + noise[1] / 5, cpu, rises.cumsum()))

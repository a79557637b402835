"""See how much noise an SDR survives, and how seldom two match by chance."""

import numpy as np

from neocort.core.arrays import Bytes, Floats, Indices, Integers
from neocort.core.batch import SDRBatch
from neocort.core.sdr import SDR
from neocort.experiments.outcome import Figure, Outcome
from neocort.plots.experiment import Plot, Series

_SIZE, _ACTIVE = 2048, 40
_THRESHOLD = 28  # a copy with 30% noise still matches
_STORED, _PROBES = 10_000, 200
_NOISE = np.arange(0, _ACTIVE + 1, 2) / _ACTIVE
_UNIONS = np.arange(20, 121, 10)


def _overlaps(stored: Indices, probe: SDR) -> Integers:
    return np.asarray(probe.dense[stored].sum(axis=1))


def _recalled(owners: Bytes, probes: list[SDR], noise: float, seed: np.random.Generator) -> float:
    """The share of noisy copies that overlap their own original more than any other stored SDR."""
    right = 0
    for row, original in enumerate(probes):
        overlaps = owners[original.with_noise(noise, seed).sparse].sum(axis=0, dtype=np.uint8)
        right += int(np.count_nonzero(overlaps >= overlaps[row]) == 1)
    return right / len(probes)


def _chance_matches(stored: Indices, probes: list[SDR]) -> Floats:
    """By threshold, the share of pairs of a stored SDR and an unrelated probe that match."""
    counts = np.bincount(
        np.concatenate([_overlaps(stored, probe) for probe in probes]), minlength=_ACTIVE + 1
    )
    return np.asarray(counts[::-1].cumsum()[::-1] / counts.sum())


def run() -> Outcome:
    """Compare random SDRs with the exact formula."""
    generator = np.random.default_rng(0)
    known = [SDR.random(_SIZE, _ACTIVE, generator) for _ in range(_STORED)]
    others = [SDR.random(_SIZE, _ACTIVE, generator) for _ in range(_PROBES)]
    stored, owners = np.array([sdr.sparse for sdr in known]), SDRBatch.of(known, _SIZE).dense.T.copy()
    recalled = [_recalled(owners.view(np.uint8), known[:_PROBES], noise, generator) for noise in _NOISE]
    exact = [known[0].false_match_probability(threshold) for threshold in range(_ACTIVE + 1)]
    found = _chance_matches(stored, others)
    unions = [SDR(_SIZE).union(*others[:count]) for count in _UNIONS]
    union_exact = [union.false_match_probability(_THRESHOLD, _ACTIVE) for union in unions]
    union_found = np.array([(_overlaps(stored, union) >= _THRESHOLD).mean() for union in unions])

    one, other = (SDR.from_dense([int(bit) for bit in bits]) for bits in ("01000111", "10000110"))
    union_bits = "".join(map(str, (one | other).dense.astype(int)))
    figures = [
        Figure("Overlap of 01000111 and 10000110", one.overlap(other), 2),
        Figure("Their union", union_bits, "11000111"),
        Figure("Noise in the second, as a copy of the first", other.noise(one), 0.5, ".0%"),
        Figure(
            f"Chance of a false match at threshold {_THRESHOLD} (30% noise)", exact[_THRESHOLD], form=".2e"
        ),
        Figure("Share of random pairs that match at threshold 5", found[5], exact[5], ".2e"),
        Figure(f"Share that match a union of {_UNIONS[4]}", union_found[4], union_exact[4], ".3f"),
        *(
            Figure(f"Copies with {noise:.0%} noise told from {_STORED:,} others", share, form=".1%")
            for noise, share in zip(_NOISE[[6, 14, 16, 18]], np.array(recalled)[[6, 14, 16, 18]], strict=True)
        ),
    ]
    charts = [
        _beside_formula("False matches", "Threshold", np.arange(_ACTIVE + 1), exact, found),
        Plot("Recall", "Noise (%)", "Right", [Series("Recall", 100 * _NOISE, recalled)], y_format=".0%"),
        _beside_formula("False matches with a union", "SDRs in the union", _UNIONS, union_exact, union_found),
    ]
    source = "by definition, or by the hypergeometric formula of Ahmad and Hawkins 2016."
    return Outcome(source, figures, charts, [f"SDRs have {_ACTIVE} of {_SIZE} bits on."])


def _beside_formula(title: str, x_title: str, x: Integers, exact: list[float], found: Floats) -> Plot:
    series = [Series("Formula", x, exact), Series("Random SDRs", x[found > 0], found[found > 0], "dots")]
    return Plot(title, x_title, "Chance", series, log_y=True)

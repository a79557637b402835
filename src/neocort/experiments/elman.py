"""Find structure in time with Elman's network: error dips wherever a stream is predictable."""

import numpy as np

from neocort.core.arrays import Floats
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import tally
from neocort.plots.experiment import Plot, Series
from neocort.recurrent import RecurrentNet

SEEDS = range(1000, 1005)
XOR_PASSES, SYLLABLE_PASSES = 600, 200

_SYLLABLES = ("ba", "dii", "guuu")
_CODES = {"b": "101001", "d": "101101", "g": "101011", "a": "010011", "i": "010101", "u": "010111"}


def _errors(seed: int, hidden: int, training: Floats, test: Floats, passes: int) -> Floats:
    """Learn to predict one stream. Returns the squared errors at each item of another, NaN at its first."""
    units = training.shape[1]
    network = RecurrentNet.elman(
        units, hidden, units, seed, activation="logistic", loss="squared", optimiser="momentum", spread=1.0
    )
    network.fit(training[:-1], training[1:], epochs=passes, progress=False)
    return np.vstack([np.full(units, np.nan), (network.predict(test[:-1]) - test[1:]) ** 2])


def xor_errors(seed: int) -> Floats:
    """In a stream of two random bits and then their XOR: the RMS error at each place of four such triples."""
    pairs = np.random.default_rng(seed).integers(2, size=(2, 1000, 2))
    training, test = np.dstack([pairs, pairs.sum(axis=2) % 2]).reshape(2, -1, 1)
    return np.asarray(np.nanmean(_errors(seed, 2, training, test, XOR_PASSES).reshape(-1, 12), axis=0) ** 0.5)


def syllable_errors(seed: int) -> tuple[str, Floats]:
    """Random syllables, and the squared error on each bit of each letter. The first bit marks consonants."""
    texts = ["".join(row) for row in np.random.default_rng(seed).choice(_SYLLABLES, (2, 1000))]
    training, test = (np.array([list(map(int, _CODES[letter])) for letter in text]) for text in texts)
    return texts[1], _errors(seed, 20, training, test, SYLLABLE_PASSES)


def run() -> Outcome:
    """The stream of bits from each of `SEEDS`, and the syllables from the first."""
    cycles = np.array([xor_errors(seed) for seed in SEEDS])
    places = cycles.reshape(len(SEEDS), 4, 3).mean(axis=1)
    text, errors = syllable_errors(SEEDS[0])
    vowels, dips = np.isin(list(text), list("aiu")), places[:, 2] < 0.9 * places[:, :2].min(axis=1)
    figures = [
        Figure("XOR: RMS error on the two random bits", places[:, :2].mean(), form=".3f"),
        Figure("XOR: RMS error on the third bit", places[:, 2].mean(), "dips", ".3f"),
        Figure("XOR: seeds with a dip of a tenth or more", tally(dips)),
        Figure("Syllables: RMS error on consonants", np.nanmean(errors[~vowels]) ** 0.5, "high", ".3f"),
        Figure("Syllables: RMS error on vowels", errors[vowels].mean() ** 0.5, "low", ".3f"),
        Figure(
            "Syllables: RMS error on whether a consonant comes", np.nanmean(errors[:, 0]) ** 0.5, form=".3f"
        ),
    ]
    bits = [Series(f"Seed {seed}", range(1, 13), cycle) for seed, cycle in zip(SEEDS, cycles, strict=True)]
    shown = [f"{place} {text[place]}" for place in range(1, 31)]
    letters = [Series("Error", shown, errors[1:31].mean(axis=1) ** 0.5, "bars")]
    charts = [
        Plot("Every third bit is the XOR of the two before", "Bit predicted", "RMS error", bits),
        Plot("A consonant decides its vowels", "Letter predicted", "RMS error", letters),
    ]
    notes = [
        f"A 1-2-1 network makes {XOR_PASSES} passes over 3,000 bits, and a 6-20-6 network {SYLLABLE_PASSES} "
        "over 1,000 syllables of ba, dii and guuu. Errors are on new streams.",
        "The only teaching signal is the next item. Guessing a random bit costs 0.5.",
    ]
    return Outcome('Elman 1990, "Finding structure in time".', figures, charts, notes)

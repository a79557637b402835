"""Give one Zeta 1 network other senses: it tells motions apart in movies, and low voices from high."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neocort.core.arrays import Reals
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.zeta import ZETA_SOURCE
from neocort.plots.experiment import Picture, Tiles
from neocort.zeta import Level, Network, line_drawings, movie

_LEVELS = (Level(4, 2, patterns=400, groups=40, distance=0.7), Level(2, patterns=800, groups=60))
_MOTIONS: dict[str, dict[str, Any]] = {
    "left": {"shift": (0, -7)},
    "right": {"shift": (0, 7)},
    "up": {"shift": (-7, 0)},
    "down": {"shift": (7, 0)},
    "growing": {"scale": 1.7},
    "shrinking": {"scale": 0.55},
}
_PITCHES = {"low": (85, 155), "high": (165, 255)}  # hertz
_RATE, _WINDOW, _HOP = 8000, 384, 96  # samples a second, and those of one spectrum and between two
_SIDE, _FRAMES = 32, 8


def _motion(name: str, rng: np.random.Generator, testing: bool) -> Reals:
    """A moving drawing, in frames with two channels: before and now. Tests use other things than training."""
    images, _ = line_drawings(each=1, seed=int(rng.integers(1 << 30)))
    frames = movie(images[2 * rng.integers(len(images) // 2) + testing], _FRAMES, **_MOTIONS[name]) / 255
    return np.stack([frames[:-1], frames[1:]], axis=-1)


def _voice(name: str, rng: np.random.Generator, testing: bool) -> Reals:
    """A window that slides over the spectrogram of a noisy vowel, with wavering pitch and random formants."""
    time = np.arange(_WINDOW + _HOP * (_SIDE + _FRAMES - 2)) / _RATE
    pitch = rng.uniform(*_PITCHES[name]) * (1 + 0.06 * np.sin(rng.uniform(4, 16) * time + rng.uniform(0, 7)))
    harmonics = np.arange(1, 13)[:, None]
    formants = rng.uniform(250, 1000, (2, 1, 1))
    loudness = 0.3 + np.exp(-(((harmonics * pitch - formants) / 150) ** 2)).sum(axis=0)
    vowel = (loudness * np.sin(2 * np.pi * harmonics * np.cumsum(pitch) / _RATE)).sum(axis=0)
    frames = sliding_window_view(vowel + rng.normal(0, 0.6, len(time)), _WINDOW)[::_HOP]
    spectra = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW)))[:, _SIDE:0:-1]
    return sliding_window_view(np.maximum(spectra / spectra.max() - 0.15, 0) ** 0.5, _SIDE, axis=0)


def run(*, clips: int = 30) -> Outcome:
    """The same levels learn each sense from `clips` clips a class, and are tested on as many new ones."""
    rng, figures = np.random.default_rng(0), []
    charts: list[Picture] = []
    for sense, make, classes in (("Motions", _motion, list(_MOTIONS)), ("Voices", _voice, list(_PITCHES))):
        names = np.repeat(classes, clips)
        training, test = ([make(name, rng, testing) for name in names] for testing in (False, True))
        network = Network(training[0].shape[1:], _LEVELS, tremor=0).watch(training)
        network.teach(np.concatenate(training), np.repeat(names, len(training[0])))
        answers = []
        for clip in test:
            network.reset()
            answers.append(network.classes[network.run(clip)[-1].argmax()])
        figures.append(
            Figure(f"{sense}: accuracy among {len(classes)}", float(np.mean(answers == names)), form=".1%")
        )
        rows = {
            name: list(clip.reshape(-1, _SIDE, _SIDE, clip[0].size // _SIDE**2)[..., -1].round(2))
            for name, clip in zip(classes, test[::clips], strict=True)
        }
        charts.append(Tiles(sense, rows))
    notes = [
        "Only the frames' shape differs between the senses. The answer is that of the last frame of a clip.",
        "The moving things of the test are of other kinds than those of training.",
    ]
    return Outcome(ZETA_SOURCE, figures, charts, notes)

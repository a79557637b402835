"""Predict a sentence's ending from its distant first word, which takes a second, slower region."""

import numpy as np

from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.sentences import SIZE, Language
from neocort.hierarchy import Hierarchy
from neocort.plots.experiment import Graph, Heatmap, Picture

SEEDS = (0, 1, 2)
TRAINING, TESTS = 300, 200

_SHOWN = 3  # sentences


def trained(hierarchy: Hierarchy, language: Language, sentences: int) -> Hierarchy:
    """Hear that many sentences as one stream, with nothing to mark where a word or a sentence ends."""
    hierarchy.run([code for _ in range(sentences) for code in language.encode(language.sentence())])
    return hierarchy


def ending_odds(hierarchy: Hierarchy, language: Language) -> list[float]:
    """For each ending, the probability that one of its symbols comes next."""
    return [sum(map(hierarchy.chance, ending)) for ending in language.endings()]


def accuracy(hierarchy: Hierarchy, language: Language, sentences: int) -> float:
    """The share of new sentences whose ending is the likeliest just before it starts, with learning off."""
    right = 0
    for _ in range(sentences):
        sentence = language.sentence()
        hierarchy.run(language.encode(sentence[:-1]), learn=False)
        right += int(np.argmax(ending_odds(hierarchy, language))) == language.ending(sentence)
        hierarchy.run(language.encode(sentence[-1:]), learn=False)
    return right / sentences


def run() -> Outcome:
    """Compare the default hierarchy with one region, and with itself without feedback."""
    figures = []
    for label, levels, feedback in (
        ("Two regions", 2, True),
        ("Two regions, without feedback", 2, False),
        ("One region", 1, False),
    ):
        models = [
            (Hierarchy(SIZE, levels, feedback=feedback, seed=seed), Language(seed=seed)) for seed in SEEDS
        ]
        scores = [accuracy(trained(model, language, TRAINING), language, TESTS) for model, language in models]
        figures.append(Figure(f"{label}: endings predicted", float(np.mean(scores)), form=".1%"))
        if feedback:
            hierarchy, language = models[0]
    lower, upper = hierarchy.regions
    figures += [
        Figure("Groups that the lower region finds among 10 words", len(set(lower.group_of.tolist()))),
        Figure("Steps of the lower region to each of the upper's", lower.steps / upper.steps, form=".1f"),
    ]
    notes = [
        "A sentence is one of four cue words, two shared words, then the cue's own ending. A word is a "
        "random walk of 4 to 8 steps over its own four symbols. Chance is 25%.",
        f"Trained on {TRAINING} sentences and tested on {TESTS} new ones. Accuracies are means over "
        f"{len(SEEDS)} seeds. The hierarchy is told neither the number of words nor where one ends.",
        "The prediction is the lower region's, of its next symbol. The task is built to favour a hierarchy.",
    ]
    charts = [_expectations(hierarchy, language), _markov_graph(hierarchy, language)]
    return Outcome("the hierarchy of Hawkins and George 2007, who give no figures.", figures, charts, notes)


def _expectations(hierarchy: Hierarchy, language: Language) -> Picture:
    odds, names = [], list[str]()
    for symbol in (each for _ in range(_SHOWN) for word in language.sentence() for each in word):
        hierarchy.step(language.codes[symbol], learn=False)
        odds.append(ending_odds(hierarchy, language))
        names.append(f"{len(names) + 1}: {language.word(symbol)}")
    rows = [f"ending {ending + 1}" for ending in range(language.cues)]
    return Heatmap(
        "The chance that an ending comes next", "Step", "", np.transpose(odds), columns=names, rows=rows
    )


def _markov_graph(hierarchy: Hierarchy, language: Language) -> Picture:
    lower = hierarchy.regions[0]
    names, counts = (
        [language.word(language.codes.index(each)) for each in lower.patterns],
        lower.graph.directed().tocoo(),
    )
    links = [
        (int(a), int(b), float(n), "") for a, b, n in zip(counts.row, counts.col, counts.data, strict=True)
    ]
    return Graph("The lower region's Markov graph, coloured by group", names, links, groups=lower.group_of)

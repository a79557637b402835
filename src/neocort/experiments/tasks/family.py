"""Hinton's (1986) two family trees, and the questions that follow from them."""

from collections.abc import Iterator

import numpy as np

from neocort.core.arrays import Floats

ENGLISH = (
    "Christopher Penelope Andrew Christine Arthur Margaret James Victoria Charles Jennifer Colin Charlotte"
)
ITALIAN = "Roberto Maria Pierro Francesca Emilio Gina Marco Lucia Tomaso Angela Alfonso Sophia"
PEOPLE = f"{ENGLISH} {ITALIAN}".split()
"""Both families have one shape. Men are at even places, and in each family the first ten are five couples."""

_FAMILY = len(PEOPLE) // 2
_CHILDREN = {(0, 1): {4, 7}, (2, 3): {6, 9}, (6, 7): {10, 11}}
_TITLES = {
    "parent": ("father", "mother"),
    "spouse": ("husband", "wife"),
    "child": ("son", "daughter"),
    "elder": ("uncle", "aunt"),
    "sibling": ("brother", "sister"),
    "junior": ("nephew", "niece"),
}
RELATIONS = [title for pair in _TITLES.values() for title in pair]


def _kin() -> dict[str, set[tuple[int, int]]]:
    """Each kind of tie in one family, as pairs of a person and a relative."""
    parent = {(child, one) for couple, children in _CHILDREN.items() for child in children for one in couple}
    spouse = {(person, person ^ 1) for person in range(10)}
    sibling = {(a, b) for children in _CHILDREN.values() for a in children for b in children if a != b}

    def then(first: set[tuple[int, int]], second: set[tuple[int, int]]) -> set[tuple[int, int]]:
        return {(a, d) for a, b in first for c, d in second if b == c}

    elder = then(parent, sibling) | then(then(parent, sibling), spouse)
    child, junior = ({(b, a) for a, b in ties} for ties in (parent, elder))
    return dict(zip(_TITLES, (parent, spouse, child, elder, sibling, junior), strict=True))


def facts() -> Iterator[tuple[str, str, str]]:
    """Every person, relation and relative, such as ("Colin", "father", "James")."""
    for first in (0, _FAMILY):
        for kind, ties in _kin().items():
            for person, relative in sorted(ties):
                yield PEOPLE[first + person], _TITLES[kind][relative % 2], PEOPLE[first + relative]


def cases() -> tuple[dict[str, Floats], Floats]:
    """Each question that has an answer, as inputs by layer name, and all its answers as targets."""
    answers = np.zeros((len(PEOPLE), len(RELATIONS), len(PEOPLE)))
    for person, relation, relative in facts():
        answers[PEOPLE.index(person), RELATIONS.index(relation), PEOPLE.index(relative)] = 1
    people, relations = np.nonzero(answers.any(axis=2))
    x = {"agent": np.eye(len(PEOPLE))[people], "relation": np.eye(len(RELATIONS))[relations]}
    return x, answers[people, relations]

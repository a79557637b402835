import copy
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import coo_array

from neocort import SDR, InputError, ParameterError
from neocort.experiments.tasks.sentences import SIZE, Language
from neocort.experiments.two_regions import accuracy, ending_odds, trained
from neocort.hierarchy import Hierarchy, Region
from neocort.hierarchy.grouping import best_groups, inherit_names

CODES = [SDR.random(400, 20, seed) for seed in range(60)]


@pytest.mark.parametrize(
    "variant",
    [{}, {"cues": 6}, {"shared": 1}, {"shared": 4}, {"symbols": 1}, {"lengths": (2, 4)}],
    ids=str,
)
def test_feedback_carries_the_cue_to_the_ending(variant):
    language = Language(seed=7, **variant)
    hierarchy = trained(Hierarchy(SIZE), language, 150)
    assert accuracy(hierarchy, language, 20) == 1
    assert len(set(hierarchy.regions[0].group_of)) == 2 * language.cues + language.shared


def test_each_child_is_advised_from_what_its_sibling_heard():
    """The cue and the shared words come to the left region, and the ending to the right one."""
    language, missing = Language(seed=1), SDR(SIZE)
    hierarchy, right = Hierarchy((SIZE, SIZE)), []
    for _ in range(150):
        sentence = language.sentence()
        hierarchy.run([(missing, code) for code in language.encode(sentence[1:2])])
        hierarchy.run([(code, missing) for code in language.encode(sentence[:-1])])
        right.append(np.argmax(ending_odds(hierarchy.regions[1], language)) == language.ending(sentence))
        hierarchy.run([(missing, code) for code in language.encode(sentence[-1:])])
    assert np.mean(right[-60:]) > 0.9


def test_each_level_is_slower_and_the_third_spans_what_the_second_cannot():
    """Each symbol of a sentence stands for a word of two inputs."""
    language, hierarchy, right = Language(cues=2, symbols=3, seed=2), Hierarchy(400, levels=3), []
    for _ in range(120):
        sentence = language.sentence()
        for word in sentence:
            odds = [sum(map(hierarchy.chance, CODES[first : first + 6])) for first in (24, 30)]
            hierarchy.run([code for symbol in word for code in CODES[2 * symbol : 2 * symbol + 2] * 5])
        right.append(np.argmax(odds) == language.ending(sentence))
    bottom, middle, top = (region.steps for region in hierarchy.regions)
    assert bottom > 3 * middle > 12 * top
    assert all(right[-20:])


@pytest.mark.parametrize(
    ("settings", "parents"),
    [
        ({"inputs": (8, 8, 8)}, (3, 3, 3, -1)),
        ({"inputs": (8, 8, 8), "levels": 3}, (3, 3, 4, 5, 5, -1)),
        ({"inputs": (8, 8, 8), "fan_in": 2}, (3, 3, 4, -1, -1)),
        ({"inputs": (8, 8), "levels": 1}, (-1, -1)),
    ],
)
def test_layouts(settings, parents):
    assert Hierarchy(**settings, columns=128, max_patterns=8).parents == parents


def test_several_inputs_come_as_a_tuple_or_end_to_end():
    rows = [(CODES[row % 3], CODES[row // 4 % 2]) for row in range(100)]
    apart, joined = Hierarchy((400, 400)), Hierarchy((400, 400))
    assert np.array_equal(apart.run(rows), joined.run(np.array([np.hstack(row) for row in rows])))
    assert apart.step(rows[0]) == sum(region.surprise for region in apart.regions[:2])


def test_surprise_is_that_of_the_prediction_and_the_chances_sum_to_one():
    language, hierarchy = Language(), Hierarchy(SIZE)
    for code in (code for _ in range(25) for code in language.encode(language.sentence())):
        chance = hierarchy.chance(code)
        assert hierarchy.step(code) == pytest.approx(-math.log2(chance))
    novelty = hierarchy.chance(SDR.random(SIZE, 20, seed=99))
    assert novelty + sum(chance for _, chance in hierarchy.predict(100)) == pytest.approx(1)


def test_the_memory_learns_a_cycle_in_which_every_symbol_is_ambiguous():
    cycle = [CODES[symbol] for symbol in np.random.default_rng(0).integers(6, size=24)]
    assert Region(400).run(cycle * 60)[-240:].mean() < 0.4


def test_a_pattern_is_the_majority_of_its_noisy_sightings():
    region = Region(400)
    region.run([CODES[row % 2].with_noise(0.1, seed=row) for row in range(40)])
    assert list(region.patterns) == CODES[:2]


def test_a_stray_does_not_change_the_group_and_reset_forgets_it():
    day, night, region = CODES[:2], CODES[2:4], Region(400)
    region.run((day * 5 + night * 5) * 10)
    groups = []
    for code in [*day, night[0], *day, *night]:
        region.step(code)
        groups.append(region.group)
    assert groups[1:] == [region.group_of[0]] * 5 + [region.group_of[2]]
    region.reset()
    assert (region.group, region.pattern) == (-1, -1)


def test_a_full_hierarchy_forgets_the_stalest_patterns_and_goes_on_learning():
    hierarchy = Hierarchy(400, max_patterns=8)
    for first in range(0, 24, 4):
        late = hierarchy.run((CODES[first : first + 2] * 4 + CODES[first + 2 : first + 4] * 4) * 30)[-16:]
        assert late.mean() < 1
    assert set(CODES[20:24]) <= set(hierarchy.regions[0].patterns) <= set(CODES[16:24])


def test_nothing_is_learned_with_learning_off_or_from_a_missing_input():
    region = Region(400)
    region.run(CODES[:3] * 5)
    before = region.memory.segments(), region.graph.occurrences.tolist()
    region.run(CODES[2:6], learn=False)
    assert region.step(SDR(400)) == 0
    assert (region.memory.segments(), region.graph.occurrences.tolist()) == before
    assert len(region.patterns) == 3


def test_groups_are_counted_by_description_length_and_keep_their_names():
    cliques = np.kron(np.eye(12), np.full((3, 3), 20)) + np.roll(np.eye(36), 1, axis=1)
    assert best_groups(coo_array(cliques)).tolist() == np.repeat(range(12), 3).tolist()
    names = inherit_names(
        np.array([0, 0, 1, 2]), np.array([5, 3, 3, -1]), np.array([1, 9, 2, 2]), np.arange(6)
    )
    assert names.tolist() == [3, 3, 0, 1]


def test_misuse_is_refused():
    hierarchy = Hierarchy((400, 300))
    with pytest.raises(InputError, match=r"sizes \[400, 300\]"):
        hierarchy.step([SDR(300), SDR(400)])
    with pytest.raises(InputError, match="part of a hierarchy"):
        hierarchy.regions[0].step(CODES[0])
    assert copy.deepcopy(hierarchy.regions[0]).step(CODES[0]) == 0
    with pytest.raises(ParameterError, match="more levels"):
        Hierarchy([8] * 100)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_data_frame_is_read_by_row(library):
    rows = np.eye(8)[[0, 1, 0, 1, 0, 1, 2, 0]]
    assert (
        Region(8).run(library.DataFrame(dict(zip("abcdefgh", rows.T, strict=True)))).tolist()
        == Region(8).run(rows).tolist()
    )


def test_the_sizes_may_be_an_array():
    assert Hierarchy(np.array([8, 9])).inputs == (8, 9)

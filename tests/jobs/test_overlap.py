from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neocort.jobs.overlap import Mark, Overlap

messy_times = st.lists(st.sampled_from([0, 1, 2, 3, 4, 5, np.nan]), min_size=1, max_size=12)


def known(learned, given, cut=None):
    """How many given rows count as learned. Rows are (time, value), and the given ones come in two parts."""
    learned, given = (np.array(rows, float).reshape(-1, 2) for rows in (learned, given))
    mark = Mark()
    for part in np.array_split(learned, 2):
        mark = mark.after(part[:, 0], part[:, 1:])
    overlap = Overlap(mark)
    parts = [given[a:b] for a, b in pairwise([0, cut or 0, len(given)])]
    return sum(overlap.count(part[:, 0], part[:, 1:]) for part in parts if len(part))


@given(messy_times, st.data())
def test_a_growing_export_skips_exactly_what_was_learned(times, data):
    """Its times repeat, step back and are missing."""
    rows = [(time, place) for place, time in enumerate([0, *times])]
    end, cut = data.draw(st.integers(1, len(rows))), data.draw(st.integers(0, len(rows)))
    assert known(rows[:end], rows, cut) == end


@given(st.lists(st.integers(0, 4), min_size=2, max_size=12), st.data())
def test_the_second_half_is_all_new_even_among_repeated_times(times, data):
    rows = [(time, place) for place, time in enumerate(sorted(times))]
    end = data.draw(st.integers(1, len(rows) - 1))
    assert known(rows[:end], rows[end:], data.draw(st.integers(0, len(rows) - end))) == 0


def test_an_export_from_the_latest_time_onward_skips_the_rows_that_bore_it():
    assert known([(1, 0), (2, 5), (2, 6)], [(2, 5), (2, 6), (2, 7), (3, 0)]) == 2


def test_a_revised_value_within_the_overlap_is_still_skipped():
    assert known([(1, 0), (2, 5)], [(1, 0), (2, 9), (3, 0)]) == 2


def test_only_leading_rows_are_skipped():
    assert known([(5, 0)], [(4, 0), (6, 0), (3, 0), (5, 0)]) == 1
    assert known([(5, 0)], [(np.nan, 0), (6, 0), (3, 0)]) == 0

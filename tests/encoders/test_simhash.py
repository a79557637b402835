import numpy as np
import pytest

from neocort import InputError, ParameterError
from neocort.encoders import SimHashEncoder


def test_overlap_falls_with_the_tokens_shared():
    words = [f"w{number}" for number in range(40)]
    first, *others = SimHashEncoder(size=4000, active=200).encode(
        [words[i : i + 20] for i in (0, 0, 2, 8, 20)]
    )
    overlaps = [first.overlap(other) for other in others]
    assert overlaps[0] == 200 > overlaps[1] > overlaps[2] > 25 > overlaps[3]


def test_order_punctuation_and_case_do_not_count_unless_asked():
    assert len(set(SimHashEncoder().encode(["Disk is full!", "full, is disk", ["IS", "disk", "full"]]))) == 1
    assert len(set(SimHashEncoder(case_sensitive=True).encode(["Disk", "disk"]))) == 2


def test_weights_stress_a_token_or_leave_it_out():
    encoder = SimHashEncoder(weights={"The": 0, "error": 20})
    assert encoder.encode("the disk") == encoder.encode("disk")
    assert encoder.encode("error on one disk").overlap(encoder.encode("error")) >= 18


def test_like_spellings_share_bits_when_asked():
    plain, spelled = (
        SimHashEncoder(token_similarity=choice).encode(["connection", "connections"])
        for choice in (False, True)
    )
    assert plain[0].overlap(plain[1]) < 5 < 10 < spelled[0].overlap(spelled[1])


def test_a_long_batch_equals_its_rows():
    encoder, lines = SimHashEncoder(), [f"job {number} done" for number in range(700)]
    assert list(encoder.encode(lines)) == [encoder.encode(line) for line in lines]


def test_no_tokens_give_no_bits():
    assert [sdr.active for sdr in SimHashEncoder().encode([None, np.nan, "", "?!", [], "a"])] == [0] * 5 + [
        21
    ]


def test_bad_documents_and_weights_are_named():
    with pytest.raises(InputError, match="string or a list of strings, not 5"):
        SimHashEncoder().encode(["fine", 5])
    with pytest.raises(ParameterError, match=r"weights\['a'\]"):
        SimHashEncoder(weights={"a": -1})

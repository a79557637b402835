from neocort.experiments import hopfield


def test_the_rules_rank_as_published_in_a_small_network():
    figures = hopfield.run(units=100).figures
    hebb, storkey, projector = (figure.measured for figure in figures[3:6])
    assert 0.05 <= hebb <= 0.2 < 0.25 <= storkey < 0.9 <= projector
    found = {figure.label: figure for figure in figures}
    for label in (
        "Asynchronous sweeps that raised the energy",
        "Hamming network: cues whose winners are brute force's",
        "Cues reported as tied, beside brute force",
    ):
        assert found[label].measured == found[label].published
    assert found["Random starts that end alternating, synchronous"].measured > 0
    assert found["Of 8 letters, exactly restored: Hebb"].measured < 4
    assert found["Of 8 letters, exactly restored: Pseudo-inverse"].measured >= 7

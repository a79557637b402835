"""The spatial pooler's goals and rules."""

import numpy as np
import pytest

from neocort import SDR, InputError, ModelFileError, ParameterError
from neocort.core.model import rebuild
from neocort.htm import SpatialPooler


def patterns(count, size=200, active=20, seed=0):
    generator = np.random.default_rng(seed)
    return [SDR.random(size, active, generator) for _ in range(count)]


@pytest.mark.parametrize("radius", [None, 20])
def test_with_boosting_every_column_gets_used(radius):
    def unused(boost):
        pooler = SpatialPooler(200, 256, active=12, boost=boost, inhibition_radius=radius, duty_period=100)
        return np.count_nonzero(~pooler.run(patterns(10) * 100).dense.any(axis=0))

    assert unused(boost=0) > 100
    assert unused(boost=50) == 0


@pytest.mark.parametrize("active", [20, 100, 190])
def test_the_output_is_sparse_whatever_the_input(active):
    inputs = patterns(20, active=active)
    assert {columns.active for columns in SpatialPooler(200).run(inputs)} == {40}
    assert 0.01 < SpatialPooler(200, (32, 32), inhibition_radius=5).run(inputs).dense.mean() < 0.03


@pytest.mark.parametrize("boost", [0, 100])
def test_no_column_answers_one_bit(boost):
    pooler = SpatialPooler(200, 256, boost=boost)
    pooler.run(patterns(100))
    assert not pooler.run(np.eye(200)).dense.any()


def test_each_column_answers_only_a_small_set_of_inputs():
    pooler, inputs = SpatialPooler(200, 1024, boost=10), patterns(200)
    pooler.run(inputs * 10)
    assert pooler.run(inputs, learn=False).dense.mean(axis=0).max() < 0.1


def test_similar_inputs_give_similar_outputs():
    pooler, inputs = SpatialPooler(400), patterns(20, 400, 40)
    pooler.run(inputs * 20)
    clean = pooler.run(inputs, learn=False)

    def overlap(noise):
        noisy = pooler.run([bits.with_noise(noise, seed=1) for bits in inputs], learn=False)
        return np.mean([a.overlap(b) for a, b in zip(clean, noisy, strict=True)])

    assert 40 == overlap(0) > overlap(0.1) > 25 > overlap(0.5) > 4 > overlap(1)


def test_the_columns_with_most_connected_active_inputs_win():
    pooler, (bits,) = SpatialPooler(200, 256, active=10), patterns(1)
    overlaps = (pooler.permanences >= 0.2) @ bits.dense.astype(int)
    won = pooler.step(bits).dense
    assert overlaps[won].min() >= overlaps[~won].max()


def test_winners_alone_raise_permanences_to_active_inputs_and_lower_the_rest():
    pooler, (bits,) = SpatialPooler(200, 256, increment=0.05, decrement=0.01), patterns(1)
    expected = pooler.permanences
    won = pooler.step(bits).dense
    expected[won] = np.clip(expected[won] + np.where(bits.dense, 0.05, -0.01), 0, 1)
    np.testing.assert_allclose(pooler.permanences, expected, atol=1e-12)


def test_with_learning_off_nothing_changes():
    pooler = SpatialPooler(200, 256, boost=5)
    before = pooler.permanences
    pooler.run(patterns(60), learn=False)
    np.testing.assert_array_equal(pooler.permanences, before)
    assert not pooler.active_duty_cycles.any()


def test_duty_cycles_are_the_shares_of_steps_won_and_stimulated():
    pooler = SpatialPooler(200, 256)
    won = pooler.run([*patterns(30, active=100), *[SDR(200)] * 10]).dense
    np.testing.assert_allclose(pooler.active_duty_cycles, won.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(pooler.overlap_duty_cycles, 0.75, atol=1e-5)


def test_a_rarely_stimulated_column_has_all_its_permanences_raised():
    pooler, (bits,) = SpatialPooler(200, 256, stimulus_threshold=10), patterns(1)
    pooler.run([bits] * 50)
    starved, before = pooler.overlap_duty_cycles < 1e-6, pooler.permanences
    pooler.step(bits)
    assert starved.any()
    np.testing.assert_allclose(pooler.permanences[starved], np.minimum(before[starved] + 0.02, 1))


@pytest.mark.parametrize(("wrap", "rows"), [(False, [0, 1, 2]), (True, [0, 1, 2, 8, 9])])
def test_a_pool_lies_within_its_radius(wrap, rows):
    pooler = SpatialPooler((10, 10), (10, 10), pool=1, pool_radius=2, wrap=wrap)
    corner = ~np.isnan(pooler.permanences[0].reshape(10, 10))
    assert np.argwhere(corner).tolist() == [[y, x] for y in rows for x in rows]


def test_a_pool_is_its_share_of_the_inputs():
    assert set((~np.isnan(SpatialPooler(200, 256, pool=0.3).permanences)).sum(axis=1)) == {60}


def test_local_inhibition_lets_a_faint_area_speak():
    image = np.zeros((20, 20), bool)
    image[:, :10], image[::2, 10::2] = True, True

    def faint_winners(radius):
        pooler = SpatialPooler((20, 20), (20, 20), active=20, pool_radius=2, inhibition_radius=radius)
        return pooler.step(image).dense.reshape(20, 20)[:, 14:].sum()

    assert faint_winners(None) == 0
    assert faint_winners(2) > 0


def test_an_overlap_past_sixteen_bits_is_counted():
    pooler = SpatialPooler(90_000, 8, active=2, pool=1)
    overlaps = (pooler.permanences >= 0.2).sum(axis=1)
    assert set(pooler.step(np.ones(90_000)).sparse) == set(np.argsort(-overlaps, kind="stable")[:2])


def test_a_stored_duty_floor_beyond_the_last_column_is_refused():
    description, arrays = SpatialPooler(20, 10).snapshot()
    arrays["min_duty"][10] = 0.5
    with pytest.raises(ModelFileError, match="duty cycles"):
        rebuild(description, arrays)


def test_a_wrong_size_is_named():
    with pytest.raises(InputError, match="size 199, but must have size 200"):
        SpatialPooler(200).run(np.zeros((3, 199)))


@pytest.mark.parametrize(
    "settings",
    [
        {"inputs": 10**7},
        {"columns": (2, 2, 2)},
        {"active": 2049},
        {"pool": 1.5},
        {"inhibition_radius": 0},
        {"stimulus_threshold": 201},
        {"boost": -1},
        {"wrap": "yes"},
    ],
)
def test_an_impossible_parameter_is_named(settings):
    with pytest.raises(ParameterError, match=next(iter(settings))):
        SpatialPooler(**{"inputs": 200} | settings)

import numpy as np
import pytest

from neocort import InputError
from neocort.encoders import CompositeEncoder, CoordinateEncoder, GeospatialEncoder


def mean_overlap(encoder, ones, others):
    return (encoder.encode(ones).dense & encoder.encode(others).dense).sum(axis=1).mean()


@pytest.mark.parametrize("radius", [8, 1000, 1e6])
def test_points_share_bits_as_their_circles_overlap(radius):
    encoder = CoordinateEncoder(radius=radius, size=2**16)
    points = np.random.default_rng(0).integers(-(10**9), 10**9, (200, 2))
    for half in (0.125, 0.5, 1.125):  # half the distance, in radii
        angle = np.arccos(min(half, 1))
        lens = (2 * angle - np.sin(2 * angle)) / np.pi
        shared = mean_overlap(encoder, points, points + np.array([2 * half * radius, 0])) / encoder.active
        assert lens / (2 - lens) - 0.02 <= shared <= lens + 0.02


@pytest.mark.parametrize("dimensions", [1, 2, 3, 6])
def test_even_a_tiny_radius_has_its_bits(dimensions):
    points = np.random.default_rng(1).normal(0, 1000, (50, dimensions))
    counts = CoordinateEncoder(dimensions, radius=0.1).encode(points).dense.sum(axis=1)
    assert 18 <= counts.min() <= counts.max() == 21


def test_a_value_may_bring_its_radius_and_like_radii_share_bits():
    encoder = CoordinateEncoder(radius=40)
    usual, given, wider, vast = encoder.encode([(3, 4, None), (3, 4, 40), (3, 4, 44), (3, 4, 4000)])
    assert usual == given == encoder.encode((3, 4))
    assert usual.overlap(wider) >= 14
    assert usual.overlap(vast) <= 3


def test_missing_places_are_empty():
    encoder = CoordinateEncoder()
    assert [sdr.active > 0 for sdr in encoder.encode([None, (1, np.nan), (np.inf, 1), (1, 2)])] == [
        0,
        0,
        0,
        1,
    ]
    assert (encoder.encode(None).active, len(encoder.encode([]))) == (0, 0)


def test_it_is_a_field_of_records():
    place = GeospatialEncoder()
    encoder = CompositeEncoder({"at": place})
    assert encoder.encode({"at": (10, 20)}) == encoder.encode({"at": [(10, 20)]})[0] == place.encode((10, 20))


@pytest.mark.parametrize(
    ("one", "other"),
    [((0, 179.9995), (0, -179.9995)), ((89.9995, 0), (89.9995, 180)), ((45, 7), (45.001, 7))],
    ids=["date line", "pole", "elsewhere"],
)
def test_111_metres_are_the_same_everywhere(one, other):
    def overlap(scale):
        return np.mean([mean_overlap(GeospatialEncoder(scale, seed=s), [one], [other]) for s in range(10)])

    assert overlap(200) > 10
    assert overlap(20) < 2


def test_speed_widens_the_radius_and_altitude_is_distance():
    encoder = GeospatialEncoder()
    places = np.column_stack([np.linspace(-80, 80, 40), np.linspace(-170, 170, 40), np.zeros((40, 2))])
    for move in ([0.003, 0, 0, 0], [0, 0, 0, 330]):
        assert mean_overlap(encoder, places, places + move) < 2
        fast = places + np.array([0, 0, 30, 0])
        assert mean_overlap(encoder, fast, fast + move) > 15


@pytest.mark.parametrize(
    ("encoder", "value", "cause"),
    [
        (CoordinateEncoder(), 5, "2 coordinates"),
        (CoordinateEncoder(), (1, 2, 3, 4), "2 coordinates"),
        (CoordinateEncoder(), (1, 2, -1), "radius must not be negative"),
        (CoordinateEncoder(), (1e300, 0), "coarser grid"),
        (CoordinateEncoder(), [(1, 2), (3,)], "real numbers"),
        (GeospatialEncoder(), [(0, 0), (120, 45)], "latitude.* row 1 has 120"),
        (GeospatialEncoder(), (0, 0, -1), "speed must not be negative"),
    ],
)
def test_bad_places_are_named(encoder, value, cause):
    with pytest.raises(InputError, match=cause):
        encoder.encode(value)

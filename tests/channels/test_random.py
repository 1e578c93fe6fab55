import numpy as np
import pytest
import scipy.stats

from tanner.channels.random import (
    LANES,
    box_muller,
    next_word,
    noise_state,
    philox,
    random_messages,
    uniform_words,
)
from tanner.simd import cast, kernel, load, store

pytestmark = pytest.mark.kernels


@kernel
def _philox(counters, key, words):
    c = counters
    out = philox(
        load(c, 0, LANES), load(c, LANES, LANES), load(c, 2 * LANES, LANES), load(c, 3 * LANES, LANES), key
    )
    for j in range(4):
        store(words, j * LANES, out[j])


@kernel
def _words(key, frame, stream, block, words):
    out = uniform_words(key, frame, stream, block)
    for j in range(4):
        store(words, j * LANES, out[j])


@kernel
def _box_muller(a, b, first, second):
    for i in range(0, len(a), LANES):
        x, y = box_muller(load(a, i, LANES), load(b, i, LANES))
        store(first, i, cast(x, np.float64))
        store(second, i, cast(y, np.float64))


@kernel
def _noise_words(key, frame, words):
    state = noise_state(key, frame)
    for at in range(0, words.size, LANES):
        state, word = next_word(state)
        store(words, at, word)


def xoshiro128_plus_plus(s, count):
    def rotated(x, by):
        return (x << by | x >> 32 - by) % 2**32

    for _ in range(count):
        yield (rotated((s[0] + s[3]) % 2**32, 7) + s[0]) % 2**32
        t = (s[1] << 9) % 2**32
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= t
        s[3] = rotated(s[3], 11)


def run_philox(counters, key):
    words = np.empty((4, LANES), np.uint32)
    _philox(np.array([np.broadcast_to(c, LANES) for c in counters], np.uint64), np.uint64(key), words)
    return words


def normals_of(a, b):
    out = np.empty((2, len(a)))
    _box_muller(a.astype(np.uint32), b.astype(np.uint32), *out)
    return out


@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [
        ([0, 0, 0, 0], 0, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        ([2**32 - 1] * 4, 2**64 - 1, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            0x299F31D0_A4093822,
            [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
        ),
    ],
)
def test_philox_gives_the_known_answers_of_random123(counter, key, expected):
    assert (expected == run_philox(counter, key).T).all()


def test_every_bit_of_a_frames_index_reaches_the_counter():
    words = np.empty((4, LANES), np.uint32)
    _words(np.uint64(2**63 + 9), (5 << 32) + 7, 2, 3, words)
    assert (words == run_philox([3 * LANES + np.arange(LANES), 2, 7, 5], 2**63 + 9)).all()


def test_each_lane_of_noise_is_xoshiro_seeded_by_philox():
    assert [*xoshiro128_plus_plus([1, 2, 3, 4], 4)] == [641, 1573767, 3222811527, 3517856514]
    words = np.empty((100, LANES), np.uint32)
    _noise_words(np.uint64(77), 12, words)
    seeds = run_philox([np.arange(LANES), 1, 12, 0], 77).T.tolist()
    assert words.T.tolist() == [[*xoshiro128_plus_plus(seed, 100)] for seed in seeds]


def test_box_muller_follows_its_formula_from_the_centre_to_the_far_tail():
    rng = np.random.default_rng(0)
    a, b = (2 ** rng.uniform(-1, 32, 40_000)).astype(np.int64), rng.integers(2**32, size=40_000)
    a[:4], b[:4] = [0, 0, 2**32 - 1, 2**32 - 1], [0, 255, 0, 2**32 - 1]
    squared = -2 * np.log((a + (b % 256 + 0.5) / 256) / 2**32)
    angle = np.pi * ((b.astype(np.uint32).view(np.int32) >> 9) + 0.5) / 2**23
    x, y = normals_of(a, b)
    np.testing.assert_allclose(x**2 + y**2, squared, rtol=2e-6, atol=1e-6)
    direction = np.cos(angle) * (1 - 2 * (b >> 8 & 1)) + 1j * np.sin(angle)
    assert abs(x + 1j * y - np.hypot(x, y) * direction).max() < 1e-5
    assert np.hypot(x, y).max() == pytest.approx(7.54, abs=0.01)


@pytest.mark.parametrize("level", [4, 5, 6, 6.5])
def test_tail_mass_is_gaussian(level):
    # Only small first words give such a radius, so drawing from those alone samples the tail.
    rng, words = np.random.default_rng(1), int(2**32 * np.exp(-(level**2) / 2)) + 2
    for z in normals_of(rng.integers(words, size=1 << 20), rng.integers(2**32, size=1 << 20)):
        for side in z, -z:
            assert np.mean(side > level) * words / 2**32 == pytest.approx(
                scipy.stats.norm.sf(level), rel=0.02
            )


def test_messages_are_fair_bits_that_do_not_depend_on_the_batch():
    words, later = np.zeros((20, 101), np.uint64), np.zeros((2, 101), np.uint64)
    random_messages(np.uint64(3), 0, words)
    random_messages(np.uint64(3), 7, later)
    assert (later == words[7:9]).all() and len(np.unique(words)) == words.size
    assert np.bitwise_count(words).mean() == pytest.approx(32, abs=4 * 4 / words.size**0.5)

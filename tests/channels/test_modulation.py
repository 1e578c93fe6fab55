import numpy as np
import pytest
from scipy.special import logsumexp

import tanner
from tanner.channels.constellations import BITS_PER_SYMBOL, constellation
from tanner.channels.modulation import demap, modulate

slow = pytest.mark.slow


def labels(width):
    return np.arange(2**width)[:, None] >> np.arange(width)[::-1] & 1


def by_enumeration(received, name, sigma, gain=1, demapper="exact"):
    distances = np.asarray(received, complex)[..., None] - np.asarray(gain)[..., None] * constellation(name)
    scores = -(abs(distances) ** 2) / (2 * np.asarray(sigma)[..., None] ** 2)
    combine = logsumexp if demapper == "exact" else np.max
    llr = [
        combine(scores[..., b == 0], axis=-1) - combine(scores[..., b == 1], axis=-1)
        for b in labels(BITS_PER_SYMBOL[name]).T
    ]
    return np.stack(llr, -1).reshape(*received.shape[:-1], -1)


def complex_normal(rng, shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def test_qam_points_follow_the_formulas_of_ts_38_211():
    s = 1 - 2 * labels(2).T
    assert constellation("qpsk") == pytest.approx((s[0] + 1j * s[1]) / 2**0.5)
    s = 1 - 2 * labels(4).T
    assert constellation("16qam") == pytest.approx((s[0] * (2 - s[2]) + 1j * s[1] * (2 - s[3])) / 10**0.5)
    s = 1 - 2 * labels(6).T
    axes = [s[i] * (4 - s[i + 2] * (2 - s[i + 4])) for i in (0, 1)]
    assert constellation("64qam") == pytest.approx((axes[0] + 1j * axes[1]) / 42**0.5)
    s = 1 - 2 * labels(8).T
    axes = [s[i] * (8 - s[i + 2] * (4 - s[i + 4] * (2 - s[i + 6]))) for i in (0, 1)]
    assert constellation("256qam") == pytest.approx((axes[0] + 1j * axes[1]) / 170**0.5)


def test_8psk_points_are_those_of_dvb_s2():
    assert np.angle(constellation("8psk"), deg=True) % 360 == pytest.approx(
        [45, 0, 180, 225, 90, 315, 135, 270]
    )


@pytest.mark.parametrize("name", BITS_PER_SYMBOL)
def test_constellations_are_gray_with_unit_energy(name):
    points = constellation(name)
    distances = abs(points[:, None] - points) + 9 * np.eye(len(points))
    a, b = np.nonzero(np.isclose(distances, distances.min()))
    assert (np.bitwise_count(a ^ b) == 1).all()
    assert np.mean(abs(points) ** 2) == pytest.approx(1)


@pytest.mark.parametrize("written", ["16-QAM", "QAM16", "16 qam", "qam_16"])
def test_names_as_people_write_them(written):
    assert (constellation(written) == constellation("16qam")).all()


@pytest.mark.kernels
@pytest.mark.parametrize("name", BITS_PER_SYMBOL)
def test_modulate_gives_each_label_its_point(name):
    chosen = np.random.default_rng(1).integers(2 ** BITS_PER_SYMBOL[name], size=(3, 1001))
    bits = labels(BITS_PER_SYMBOL[name])[chosen].reshape(3, -1)
    assert abs(modulate(bits, name) - constellation(name)[chosen]).max() < 2e-7


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("name", "demapper"),
    [
        *[(name, "exact") for name in BITS_PER_SYMBOL],
        ("16qam", "max-log"),
        *[pytest.param(name, "max-log", marks=slow) for name in ("8psk", "64qam", "256qam")],
    ],
)
def test_demap_equals_enumeration_at_any_noise(name, demapper):
    rng = np.random.default_rng(2)
    for sigma in (30, 1, 0.3, 0.05, 0.003):
        received = (complex_normal(rng, (2, 301)) * max(sigma, 0.7)).astype(np.complex64)
        received[0, :3] = 0, 1e-3, constellation(name)[-1]
        gain, sigmas = complex_normal(rng, (2, 301)), sigma * rng.uniform(1, 2, 301)
        gain[1, 0] = 0
        for noise in ({"sigma": sigma}, {"sigma": sigmas, "gain": gain}):
            expected = by_enumeration(received, name, demapper=demapper, **noise)
            llr = demap(received, name, demapper=demapper, **noise)
            np.testing.assert_allclose(llr, expected, rtol=1e-5, atol=3e-6 * (1 + sigma**-2))


def test_real_bpsk_samples_give_2y_over_sigma_squared():
    assert demap([1.0, -0.25], "bpsk", sigma=0.5) == pytest.approx([8, -2])
    assert demap([1, -3], "bpsk", esn0=0) == pytest.approx([4, -12])


@pytest.mark.parametrize("name", BITS_PER_SYMBOL)
def test_p5_llrs_go_into_a_decoder_as_they_are(name):
    code, rng = tanner.code("regular:dv=3,dc=6,n=96"), np.random.default_rng(3)
    message = rng.integers(2, size=(2, 3, code.k))
    symbols = modulate(code.encode(message), name)
    llr = demap(symbols + 0.02 * complex_normal(rng, symbols.shape), name, sigma=0.02)
    assert (tanner.Decoder(code).decode(llr).message == message).all()


def test_any_memory_layout_and_no_frames():
    received = complex_normal(np.random.default_rng(4), (5, 7)).astype(np.complex64)
    kept = received.copy()
    for gain in None, np.asfortranarray(received[::-1].T):
        expected = by_enumeration(received.T, "16qam", 1, 1 if gain is None else gain)
        assert demap(received.T, "16qam", sigma=1, gain=gain) == pytest.approx(expected, abs=1e-5)
    assert (received == kept).all()
    assert demap(np.zeros((0, 3)), "16qam", sigma=1).shape == (0, 12)
    assert modulate(np.zeros((0, 12)), "16qam").shape == (0, 3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: modulate([0, 1, 1], "16qam"), "add 1 bits of padding"),
        (lambda: modulate([0, 2], "qpsk"), "only zeros and ones"),
        (lambda: modulate([0, 1], "32qam"), "modulation must be one of"),
        (lambda: demap([1j], "16qam"), "one of sigma, esn0"),
        (lambda: demap([1j], "16qam", sigma=1, esn0=3), "one of sigma, esn0"),
        (lambda: demap([1j], "16qam", sigma=0), "positive"),
        (lambda: demap([1j], "16qam", sigma=1e-30), "too large for this noise"),
        (lambda: demap([1j, np.nan], "16qam", sigma=1), "NaN"),
        (lambda: demap([1j], "16qam", sigma=1, gain=np.inf), "infinite"),
        (lambda: demap([1j], "16qam", sigma=1, gain=[1, 2]), "does not fit"),
        (lambda: demap(["1"], "16qam", sigma=1), "real or complex numbers"),
        (lambda: demap([1j], "16qam", sigma=1, demapper="maxlog"), "exact, max-log"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(tanner.InputError, match=cause):
        call()

import bisect

import numpy as np
import pytest
import scipy.stats
from scipy.integrate import quad
from scipy.special import expit

import tanner
from tanner.channels.binary import Erasure
from tanner.channels.constellations import BITS_PER_SYMBOL, axis_levels
from tanner.channels.noise import noise_levels

Q = scipy.stats.norm.sf
slow = pytest.mark.slow


def transmit(channel, n=1201, frames=1000, first=0, seed=0, **stated):
    sent = np.random.default_rng(0).integers(2, size=(first + frames, n), dtype=np.uint8)[first:]
    (noise,) = noise_levels(channel, 1, **stated)
    llr = np.full((frames + 1, n), np.nan, np.float32)
    noise.model().transmit(sent, noise.key(seed), first, llr[:frames])
    assert np.isnan(llr[frames]).all() and not np.isnan(llr[:frames]).any()
    return sent, llr[:frames]


def assert_share(events, expected, together=1):
    """Within four standard deviations. Up to `together` events may depend on each other."""
    assert abs(events.mean() - expected) <= 4 * np.sqrt(expected * (1 - expected) * together / events.size)


@pytest.mark.kernels
def test_gaussian_noise_is_white_and_normal():
    sent, llr = transmit("awgn", frames=3000, sigma=0.8)
    z = (llr.astype(float) * 0.8**2 / 2 - (1 - 2.0 * sent)) / 0.8
    error = 4 / z.size**0.5
    for power, expected, variance in (1, 0, 1), (2, 1, 2), (3, 0, 15), (4, 3, 96):
        assert np.mean(np.prod([z] * power, 0)) == pytest.approx(expected, abs=error * variance**0.5)
    for level in 0.5, 1, 2, 3, 4:
        assert_share(z > level, Q(level))
        assert_share(z < -level, Q(level))
    for other in *(np.roll(z, lag, 1) for lag in (1, 16, 32, 64)), np.roll(z, 1, 0), 1 - 2.0 * sent:
        assert abs(np.mean(z * other)) < error
        assert abs(np.mean((z * z - 1) * (other * other - 1))) < 2 * error


@pytest.mark.kernels
@pytest.mark.parametrize("ebn0", [0, 10, 25])
def test_rayleigh_meets_its_closed_form(ebn0):
    sent, llr = transmit("rayleigh", ebn0=ebn0)
    snr = 10 ** (ebn0 / 10)
    assert_share((llr < 0) != sent, (1 - np.sqrt(snr / (1 + snr))) / 2)
    assert np.mean(llr * (1 - 2.0 * sent)) == pytest.approx(4 * snr, rel=0.005)


@pytest.mark.kernels
@pytest.mark.parametrize("p", [0, 1e-4, 0.11, 0.49])
def test_bsc_flips_its_share_of_each_bit(p):
    sent, llr = transmit("bsc", p=p)
    assert np.unique(abs(llr)) == pytest.approx([np.log((1 - p) / p) if p else np.inf])
    for bit in 0, 1:
        assert_share((llr[sent == bit] < 0) != bit, p)


@pytest.mark.kernels
@pytest.mark.parametrize("p", [0, 1e-4, 0.43, 1])
def test_bec_erases_its_share_and_is_otherwise_certain(p):
    sent, llr = transmit("bec", p=p)
    assert_share(llr == 0, p)
    assert (llr == np.where(sent, -np.inf, np.inf))[llr != 0].all()


def test_a_probability_below_the_step_of_one_word_is_not_rounded():
    # With the threshold on a word that was drawn, the 32 finer bits decide.
    def is_erased(coarse, fine, seed):
        llr = np.empty((1, 1), np.float32)
        Erasure(np.uint32(coarse), np.uint32(fine), np.inf).transmit(np.zeros((1, 1), np.uint8), seed, 0, llr)
        return llr[0, 0] == 0

    erased = []
    for seed in range(200):
        drawn = bisect.bisect(range(2**32), False, key=lambda coarse: is_erased(coarse, 0, seed)) - 1
        erased.append(is_erased(drawn, 2**30, seed))
    assert_share(np.array(erased), 1 / 4)


def test_a_useless_bsc_gives_no_information():
    assert not transmit("bsc", p=0.5)[1].any()


def qam_error_rate(bits, sigma):
    """Exact, for deciding each axis by its nearest level."""
    levels = axis_levels(bits // 2)
    labels = np.argsort(levels)
    edges = np.r_[-np.inf, (levels[labels][1:] + levels[labels][:-1]) / 2, np.inf]
    chances = -np.diff(Q((edges - levels[labels, None]) / sigma))
    return np.mean(np.sum(chances * np.bitwise_count(labels[:, None] ^ labels), 1)) / (bits // 2)


def psk_error_rate(sigma):
    """Exact, from Craig's formula for the chance that the phase is off by more than an angle."""

    def beyond(angle):
        return (
            quad(lambda t: np.exp(-((np.sin(angle) / np.sin(t) / sigma) ** 2) / 2), 0, np.pi - angle)[0]
            / np.pi
        )

    sectors = -np.diff([*(beyond(np.pi * odd / 8) for odd in (1, 3, 5, 7)), 0])
    return sectors @ [1, 2, 2, 2] / 3


def test_the_reference_is_the_textbook_formula_for_16qam():
    x = 1 / 10**0.5 / 0.2
    assert qam_error_rate(4, 0.2) == pytest.approx((3 * Q(x) + 2 * Q(3 * x) - Q(5 * x)) / 4)


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("channel", "modulation"),
    [
        *[("awgn", name) for name in list(BITS_PER_SYMBOL)[1:]],
        ("rayleigh", "16qam"),
        *[pytest.param("rayleigh", name, marks=slow) for name in ("qpsk", "8psk", "64qam", "256qam")],
    ],
)
def test_uncoded_errors_meet_the_closed_form(channel, modulation):
    bits = BITS_PER_SYMBOL[modulation]
    for ebn0 in 0, 2 * bits + 2:
        sigma = (2 * bits * 10 ** (ebn0 / 10)) ** -0.5

        def faded(power, sigma=sigma):
            return (
                psk_error_rate(sigma / power**0.5) if bits == 3 else qam_error_rate(bits, sigma / power**0.5)
            )

        expected = (
            faded(1) if channel == "awgn" else quad(lambda a: 2 * a * np.exp(-a * a) * faded(a * a), 0, 6)[0]
        )
        sent, llr = transmit(channel, 1200, ebn0=ebn0, modulation=modulation, demapper="max-log")
        assert_share((llr < 0) != sent, expected, bits)


def test_the_last_symbol_is_padded_without_bias():
    sent, llr = transmit("awgn", 2, 200_000, sigma=0.3, modulation="16qam", demapper="max-log")
    assert_share((llr < 0) != sent, (Q(10**-0.5 / 0.3) + Q(3 * 10**-0.5 / 0.3)) / 2)


@pytest.mark.parametrize(
    ("channel", "modulation"),
    [
        ("rayleigh", "bpsk"),
        ("awgn", "16qam"),
        ("rayleigh", "64qam"),
        *[pytest.param("awgn", name, marks=slow) for name in ("8psk", "64qam", "256qam")],
    ],
)
def test_exact_llrs_are_the_true_odds(channel, modulation):
    sent, llr = transmit(channel, esn0=2 * BITS_PER_SYMBOL[modulation] - 4, modulation=modulation)
    for size in 0, 1, 2, 3:
        chosen = (size <= abs(llr)) & (abs(llr) < size + 1)
        assert_share((llr[chosen] < 0) != sent[chosen], expit(-abs(llr[chosen])).mean(), 2)


@pytest.mark.kernels
@pytest.mark.parametrize(
    "stated",
    [
        {"channel": "awgn", "ebn0": 1},
        {"channel": "rayleigh", "ebn0": 1},
        {"channel": "bsc", "p": 0.2},
        {"channel": "awgn", "ebn0": 1, "modulation": "64qam", "demapper": "max-log"},
        {"channel": "rayleigh", "ebn0": 1, "modulation": "16qam", "demapper": "max-log"},
    ],
)
def test_a_frame_depends_on_the_seed_and_its_index_alone(stated):
    for n in 7, 95, 97, 192, 200:
        whole = transmit(n=n, frames=9, **stated)[1]
        assert (transmit(n=n, frames=2, first=5, **stated)[1] == whole[5:7]).all()
        assert (transmit(n=n, frames=9, seed=1, **stated)[1] != whole).any()


@pytest.mark.parametrize("modulation", ["bpsk", "64qam"])
def test_the_extreme_levels_give_finite_llrs(modulation):
    sent, llr = transmit("rayleigh", frames=20, sigma=1e-6, modulation=modulation)
    assert np.isfinite(llr).all() and ((llr < 0) == sent).all()
    assert abs(transmit("rayleigh", frames=20, sigma=1e6, modulation=modulation)[1]).max() < 1e-4


def test_p16_the_noise_can_be_checked():
    (noise,) = noise_levels("awgn", 1 / 2, ebn0=2)
    assert noise.parameter == pytest.approx(0.7943, abs=5e-5)
    decoder = tanner.Decoder(tanner.code("wifi:n=648,rate=1/2"), iterations=0)
    assert tanner.simulate(decoder, ebn0=2, frames=5000, jobs=1)[0].ber == pytest.approx(0.1040, abs=1e-3)


def test_ebn0_counts_the_bits_of_a_symbol():
    (by_bit,) = noise_levels("awgn", 1 / 2, modulation="16-QAM", ebn0=7)
    (by_symbol,) = noise_levels("awgn", 1 / 2, modulation="16qam", esn0=7 + 10 * np.log10(2))
    assert by_bit.parameter == pytest.approx(by_symbol.parameter) == (4 * 10**0.7) ** -0.5


def test_levels_are_rounded_before_they_seed_the_noise():
    (level,) = noise_levels("awgn", 0.5, ebn0=[1 + 7 * 0.1, 1.7, np.float32(1.7)])
    assert level.level == 1.7
    assert len({noise.key(0) for noise in noise_levels("awgn", 0.5, ebn0=[-0.0, 0, 0.1])}) == 2


@pytest.mark.parametrize(
    ("channel", "stated", "cause"),
    [
        ("awgn", {}, "one of ebn0, esn0, sigma"),
        ("awgn", {"ebn0": 1, "sigma": 1}, "not as ebn0 and sigma"),
        ("awgn", {"p": 0.1}, "not as p"),
        ("awgn", {"ebn0": np.nan}, "finite"),
        ("awgn", {"sigma": 0}, "sigma must be from"),
        ("awgn", {"ebn0": []}, "a list of 1 to 1000"),
        ("bsc", {"p": 0.6}, "from 0 to 0.5"),
        ("bsc", {"p": 0.1, "modulation": "qpsk"}, "carries bits"),
        ("fading", {"ebn0": 1}, "channel must be one of"),
    ],
)
def test_bad_noise(channel, stated, cause):
    with pytest.raises(tanner.InputError, match=cause):
        noise_levels(channel, 0.5, **stated)


@slow
@pytest.mark.parametrize(
    ("k", "n", "ebn0", "errors"), [(500, 1000, 3.5, 313), (500, 1000, 4, 32), (900, 1200, 6, 29)]
)
def test_5g_with_16qam_agrees_with_sionna(k, n, ebn0, errors):
    """The errors are Sionna 2.2.0's in 2000 frames, from `python -m benchmarks.python_peers`."""
    decoder = tanner.Decoder(tanner.code(f"nr:k={k},n={n},qm=4"), schedule="flooding", iterations=20)
    (point,) = tanner.simulate(decoder, modulation="16qam", ebn0=ebn0, frames=10_000, seed=100, jobs=1)
    counts = [[errors, 2000 - errors], [point.frame_errors, point.frames - point.frame_errors]]
    assert scipy.stats.fisher_exact(counts).pvalue > 0.002

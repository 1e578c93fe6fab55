import numpy as np
import pytest
import scipy.special
import scipy.stats

from tanner import InputError
from tanner.channels.constellations import BITS_PER_SYMBOL, constellation
from tanner.thresholds.finite_length import capacity_and_dispersion, normal_approximation


def test_capacity_is_one_half_at_the_shannon_limits_of_rate_one_half():
    for channel, limit in {"awgn": 0.97869412, "bsc": 0.11002786, "bec": 0.5}.items():
        assert capacity_and_dispersion(channel, "bpsk", np.array([limit]))[0] == pytest.approx(0.5, abs=1e-7)


@pytest.mark.parametrize("channel", ["awgn", "rayleigh"])
@pytest.mark.parametrize("modulation", BITS_PER_SYMBOL)
def test_moments_are_those_of_sampled_information_densities(channel, modulation):
    random, points, count = np.random.default_rng(0), constellation(modulation), 10_000
    sigma = 0.8 * 0.7 ** BITS_PER_SYMBOL[modulation]
    gain = np.sqrt(random.exponential(size=count)) if channel == "rayleigh" else np.ones(count)
    noise = sigma * (random.normal(size=count) + 1j * random.normal(size=count))
    received = gain * random.choice(points, count) + noise
    metrics = (abs(noise[:, None]) ** 2 - abs(received[:, None] - gain[:, None] * points) ** 2) / 2 / sigma**2
    density = np.log2(len(points)) - scipy.special.logsumexp(metrics, axis=1) / np.log(2)
    capacity, dispersion = capacity_and_dispersion(channel, modulation, np.array([sigma, 2.0]))
    assert abs(capacity[0] - density.mean()) < 4 * scipy.stats.sem(density)
    assert abs(dispersion[0] - density.var()) < 4 * scipy.stats.sem((density - density.mean()) ** 2)


def test_on_the_erasure_channel_it_follows_the_chance_that_fewer_than_k_bits_arrive():
    p = np.array([0.48, 0.49, 0.5, 0.49])
    exact = scipy.stats.binom.cdf(4999, 10_000, 1 - p)
    assert normal_approximation(10_000, 5000, channel="bec", p=p) == pytest.approx(exact, rel=0.05)


def test_on_the_symmetric_channel_it_is_near_the_sphere_packing_bound():
    n, k, p = 2000, 1000, 0.095
    log_volumes = scipy.stats.binom.logcdf(np.arange(n // 2), n, 0.5)
    radius = np.searchsorted(log_volumes, -k * np.log(2))
    bound = scipy.stats.binom.sf(radius - 1, n, p)
    assert normal_approximation(n, k, channel="bsc", p=p) == pytest.approx(bound, rel=0.25)


def test_extreme_channels_give_no_nan():
    assert normal_approximation(100, 50, channel="bsc", p=[0, 0.5]).tolist() == [0, 1]
    for channel in ("awgn", "rayleigh"):
        assert normal_approximation(100, 50, channel=channel, ebn0=[100, -100]).tolist() == [0, 1]


def test_k_cannot_exceed_n():
    with pytest.raises(InputError, match="k must be at most 64"):
        normal_approximation(64, 128, ebn0=1)

import numpy as np
import pytest

import tanner
from tanner.codes.linear import LinearCode
from tanner.exact.erasure_order import ErasureOrders
from tanner.studies.entropy import entropy_curve

HAMMING = [[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]]
LN2 = np.log(2)


def regular(n):
    return tanner.code(f"regular:dv=3,dc=6,n={n},seed=1")


def agrees(estimate, value):
    return np.all(np.abs(estimate.mean - value) <= 4 * estimate.error + 1e-9)


CODES = {
    "regular": lambda: regular(24),
    "rate matched": lambda: tanner.LDPCCode(
        regular(24).parity_check, transmitted=[*range(3, 24), 4, 9], known=[1]
    ),
    "turbo": lambda: tanner.TurboCode([3, 0, 4, 1, 5, 2], puncture=[[1, 0], [1, 1], [0, 1]]),
}


@pytest.mark.parametrize("channel", ["awgn", "bsc", "bec"])
@pytest.mark.parametrize("name", CODES)
def test_the_area_under_the_map_gexit_curve_is_the_rate(name, channel):
    code = CODES[name]()
    curve = entropy_curve(code, channel, samples=400)
    assert curve.area.mean == pytest.approx(code.rate, abs=4 * curve.area.error + 1e-3)
    assert curve.area.error < 0.015


def test_small_codes_meet_their_exact_entropy_and_slope():
    gaussian = entropy_curve(tanner.LDPCCode([[1, 1, 1, 0], [0, 1, 1, 1]]), sigma=1.2, samples=50_000)
    assert agrees(gaussian.entropy, 0.5212127 / LN2 / 4) and agrees(gaussian.gexit, 0.207649 / LN2)
    flips = entropy_curve(tanner.LDPCCode(HAMMING), "bsc", p=0.1, samples=50_000)
    assert agrees(flips.entropy, 0.83348485 / 7) and agrees(flips.gexit, 1.78162433)
    assert agrees(flips.normalised, 1.78162433 / np.log2(9)) and flips.area is None
    p = np.polynomial.Polynomial([0, 1])
    exact = sum(a * p**e * (1 - p) ** (7 - e) for e, a in enumerate([0, 0, 0, 7, 35, 42, 21, 4])) / 7
    erasures = entropy_curve(tanner.LDPCCode(HAMMING), "bec", p=[0.8, 0.1, 0.4], samples=1000)
    assert erasures.noise.tolist() == [0.1, 0.4, 0.8]
    assert agrees(erasures.entropy, exact(erasures.noise)) and agrees(
        erasures.gexit, exact.deriv()(erasures.noise)
    )


@pytest.mark.parametrize("name", [*CODES, "long"])
def test_one_elimination_gives_the_entropy_of_every_prefix(name):
    code = regular(400) if name == "long" else CODES[name]()
    times = np.random.default_rng(0).permutation(code.n) + 1
    llr = np.where(times <= np.arange(code.n + 1)[:, None], 0, np.inf)
    entropies = ErasureOrders(LinearCode.of(code)).entropies(times)
    assert entropies == pytest.approx(tanner.posterior(code, llr).entropy)


def test_a_long_code_meets_the_replica_symmetric_entropy():
    x = np.linspace(0.44, 0.95, 12)
    y = 1 - (1 - x) ** 5
    p = x / y**2
    replica = p * y**3 + 3 * x * (1 - y) - (1 - (1 - x) ** 6) / 2
    curve = entropy_curve(regular(10_000), "bec", p=[0.3, 0.45, 0.475, *p])
    assert curve.entropy.mean == pytest.approx([0, 0, 0, *replica], abs=1e-3)


def test_a_short_code_lies_above_the_bp_curve_below_the_threshold():
    curve = entropy_curve(regular(48), sigma=0.8, samples=1500)
    assert curve.gexit.mean * 0.8**3 * LN2 == pytest.approx(0.04, abs=0.015)


def test_a_time_limit_keeps_enough_samples_for_an_error():
    curve = entropy_curve(regular(1000), "bec", samples=10**6, max_seconds=0.001)
    assert 2 <= curve.samples < 1000 and np.isfinite(curve.entropy.error).all()


@pytest.mark.parametrize(
    ("n", "options", "cause"),
    [
        (24, {"channel": "rayleigh"}, "channel must be"),
        (24, {"channel": "bsc", "p": [0.1, 0.5]}, "p=0.5 the channel is perfect or useless"),
        (24, {"channel": "bec", "p": 0}, "p=0 the channel is perfect or useless"),
        (24, {"channel": "bec", "ebn0": 1}, "as p"),
        (1000, {}, "past exact decoding"),
    ],
)
def test_bad_input_names_its_cause(n, options, cause):
    with pytest.raises(tanner.InputError, match=cause):
        entropy_curve(regular(n), **options)

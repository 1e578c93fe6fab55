import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import brentq

import tanner
from tanner import Ensemble, InputError, threshold
from tanner.codes.ensembles import CoupledEnsemble, ProtographEnsemble
from tanner.thresholds.channels import CHANNELS, SymmetricChannel

REGULAR = Ensemble.regular(3, 6)
AR4JA = ProtographEnsemble([[0, 0, 1, 0, 2], [1, 1, 0, 1, 3], [1, 2, 0, 2, 1]], [4])


def polynomial(fractions, x, shift=1):
    return sum(share * x ** (degree - shift) for degree, share in fractions.items())


def erasure_closed_form(ensemble):
    x = np.concatenate([np.geomspace(1e-7, 1e-3, 1000), np.linspace(1e-3, 1, 200_000)])
    y = 1 - polynomial(ensemble.check_edges, 1 - x)
    erasure = x / polynomial(ensemble.variable_edges, y)
    at_checks = (1 - ensemble.rate) * (1 - polynomial(ensemble.check_nodes, 1 - x, 0))
    trial = (
        erasure * polynomial(ensemble.variable_nodes, y, 0)
        + ensemble.mean_variable_degree * x * (1 - y)
        - at_checks
    )
    is_reached = erasure <= np.minimum.accumulate(erasure[::-1])[::-1]
    return erasure.min(), erasure[is_reached & (trial < -1e-8)].max(initial=erasure.min())


def fractions(degrees):
    weights = st.dictionaries(st.sampled_from(degrees), st.integers(1, 9), min_size=1, max_size=4)
    return weights.map(lambda each: {degree: weight / sum(each.values()) for degree, weight in each.items()})


@given(fractions([2, 3, 4, 7, 15, 60]), fractions([5, 6, 9, 14, 40]))
def test_erasure_thresholds_equal_the_closed_form(lam, rho):
    assume(
        polynomial({d: f / d for d, f in rho.items()}, 1)
        < 0.95 * polynomial({d: f / d for d, f in lam.items()}, 1)
    )
    bp, area = erasure_closed_form(ensemble := Ensemble(lam, rho))
    limits = threshold(ensemble, "bec")
    assert limits.bp == pytest.approx(bp, abs=5e-7)
    assert limits.map_upper == pytest.approx(area, abs=2e-4)


def erasures_clear(base, erasure):
    """Plain density evolution on a protograph, edge by edge. None if it is still moving."""
    rows, columns = (np.repeat(each, base[base > 0]) for each in np.nonzero(base))
    is_other = ~np.eye(len(rows), dtype=bool)
    at_check, at_bit = (rows == rows[:, None]) & is_other, (columns == columns[:, None]) & is_other
    x = erasure[columns]
    for _ in range(20_000):
        y = 1 - np.where(at_check, 1 - x, 1).prod(1)
        x, before = erasure[columns] * np.where(at_bit, y, 1).prod(1), x
        if x.max() < 1e-9 or (before - x).max() < 1e-13:
            return bool(x.max() < 1e-9)
    return None


@pytest.mark.parametrize("seed", range(12))
def test_protograph_thresholds_part_success_from_failure(seed):
    rng = np.random.default_rng(seed)
    base = rng.choice(3, (3, 6), p=[0.35, 0.5, 0.15])
    base[rng.integers(3, size=6), np.arange(6)] += np.maximum(2 - base.sum(0), 0)
    is_sent = np.arange(6) >= ((base[:, 0] == 1).any() and seed % 2)
    bp = threshold(ProtographEnsemble(base, np.flatnonzero(~is_sent)), "bec").bp
    assert erasures_clear(base, np.where(is_sent, 0.997 * bp, 1)) is True
    assert erasures_clear(base, np.where(is_sent, 1.003 * bp, 1)) is False


@pytest.mark.parametrize(
    ("base", "weaker"),
    [([[3, 3, 0, 0], [0, 0, 4, 4]], (4, 8)), ([[3] * 8 + [0, 0], [0] * 8 + [3, 3]], (3, 24))],
)
def test_the_weakest_part_of_a_graph_sets_the_threshold(base, weaker):
    assert threshold(ProtographEnsemble(base)).bp == pytest.approx(
        threshold(Ensemble.regular(*weaker)).bp, abs=1e-6
    )


def test_a_fixed_point_off_the_main_curve_is_found():
    base = np.array([[3, 3, 0, 0, 0], [0, 0, 9, 9, 9], [0, 1, 1, 1, 1]])
    bp = threshold(ProtographEnsemble(base), "bec").bp
    assert [erasures_clear(base, np.full(5, bp * each)) for each in (0.9999, 1.0001)] == [True, False]


@pytest.mark.parametrize("channel", ["awgn", "bsc"])
@pytest.mark.parametrize("degrees", [(99, 100), (100, 200), (3, 1000)])
def test_extreme_degrees_part_success_from_failure(degrees, channel):
    bp = threshold(ensemble := Ensemble.regular(*degrees), channel).bp
    below, above = (
        tanner.density_evolution(ensemble, channel, noise=bp * each, iterations=60) for each in (0.97, 1.01)
    )
    assert below.entropy[-1] < 1e-6 < above.entropy[0] / 10 < above.entropy[-1]


@pytest.mark.parametrize("channel", CHANNELS)
@pytest.mark.parametrize("dc", [3, 7])
def test_cycle_codes_sit_on_the_stability_limit(channel, dc):
    bhattacharyya = {
        "awgn": lambda sigma: math.exp(-1 / (2 * sigma**2)),
        "rayleigh": lambda sigma: 1 / (1 + 1 / (2 * sigma**2)),
        "bsc": lambda p: 2 * math.sqrt(p * (1 - p)),
        "bec": lambda p: p,
    }[channel]
    limits = threshold(Ensemble.regular(2, dc), channel)
    assert limits.bp == limits.stability == limits.map_upper
    assert bhattacharyya(limits.bp) == pytest.approx(1 / (dc - 1), abs=1e-9)


def test_stability_counts_the_help_of_degree_one_bits():
    """Each degree-2 bit also has a check with one bit of degree 1, so it is seen twice."""
    base = [[2, 2, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1]]
    assert threshold(ProtographEnsemble(base), "bec").stability == pytest.approx(3**-0.5)


def test_coupling_lifts_bp_to_the_map_bound():
    limits = threshold(CoupledEnsemble(3, 6, 20))
    assert limits.bp == pytest.approx(limits.uncoupled.map_upper, abs=1e-5)
    assert limits.uncoupled.bp == pytest.approx(0.88091038, abs=1e-6)


def test_a_random_chain_counts_only_checks_that_have_edges():
    limits = threshold(CoupledEnsemble(4, 8, 5, w=3), "bec")
    assert limits.design_rate == pytest.approx(limits.rate) == 1 - (13 - 2 * (1 + 2**8) / 3**8) / 22


@pytest.mark.parametrize(
    ("ensemble", "channel", "width"),
    [
        (REGULAR, "awgn", 3e-4),
        (REGULAR, "bsc", 2e-3),
        (AR4JA, "bec", 1e-3),
        (Ensemble.regular(2, 4), "awgn", 1e-3),
        pytest.param(AR4JA, "rayleigh", 2e-3, marks=pytest.mark.slow),
        pytest.param(ProtographEnsemble([[3, 3, 0], [1, 1, 1]]), "awgn", 2e-3, marks=pytest.mark.slow),
    ],
)
def test_bounds_enclose_the_threshold(ensemble, channel, width):
    limits = threshold(ensemble, channel, bounds=True)
    low, high = limits.bp_bounds
    assert low < limits.bp <= high < low + width


def laplace(llr, scale):
    return np.where(np.abs(llr) < 2 / scale, np.exp(llr / 2 - 1 / scale) / 4, 0)


def laplace_atoms(scale):
    return [2 / scale, -2 / scale], [0.5, math.exp(-2 / scale) / 2]


def gaussian(llr, sigma):
    return np.exp(-((llr - 2 / sigma**2) ** 2) * sigma**2 / 8) * sigma / math.sqrt(8 * math.pi)


def test_channels_given_by_their_densities():
    assert threshold(REGULAR, SymmetricChannel(gaussian, noise_range=(0.3, 3))).bp == pytest.approx(
        0.88091038, abs=1e-7
    )
    erasures = SymmetricChannel(atoms=lambda p: ([0, np.inf], [p, 1 - p]), noise_range=(0, 1))
    limits = threshold(REGULAR, erasures)
    assert (limits.bp, limits.map_upper) == pytest.approx((0.42943981, 0.48815088), abs=1e-7)
    assert limits.bp_ebn0 is None


def test_a_density_with_jumps_and_atoms():
    channel = SymmetricChannel(laplace, laplace_atoms, noise_range=(0.1, 10))
    stability = brentq(lambda scale: (1 + 1 / scale) * math.exp(-1 / scale) - 1 / 3, 0.1, 10)
    assert threshold(Ensemble.regular(2, 4), channel).bp == pytest.approx(stability, abs=1e-8)


@pytest.mark.parametrize(
    ("density", "noise_range", "message"),
    [
        (laplace, (0.1, 10), "sum to"),
        (lambda llr, sigma: gaussian(llr / 2, sigma) / 2, (0.3, 3), "not symmetric"),
        (lambda llr, snr: gaussian(llr, snr**-0.5), (0.1, 10), "must worsen"),
        (lambda llr, sigma: -gaussian(llr, sigma), (0.3, 3), "0 or more"),
        (gaussian, (0.3, 0.5), "noise_range"),
        (gaussian, (0.9, 3), "noise_range"),
    ],
)
def test_bad_channels_are_refused(density, noise_range, message):
    with pytest.raises(InputError, match=message):
        threshold(REGULAR, SymmetricChannel(density, noise_range=noise_range))


@pytest.mark.parametrize(
    ("ensemble", "cause"),
    [
        (Ensemble({1: 0.05, 3: 0.95}, {6: 1}), "degree 1"),
        (Ensemble.regular(1, 4), "degree 1"),
        (ProtographEnsemble([[3, 1]]), "degree 1"),
        (ProtographEnsemble([[2, 0, 3, 0, 0], [1, 1, 1, 0, 0], [0, 2, 1, 1, 2]]), "degree 1"),
        (ProtographEnsemble([[2, 3, 3, 3], [2, 1, 1, 1]], [0]), "punctured"),
    ],
)
def test_no_threshold_is_a_message(ensemble, cause):
    with pytest.raises(InputError, match=f"no threshold.*{cause}"):
        threshold(ensemble)


def test_text_is_not_an_ensemble():
    with pytest.raises(InputError, match=r"tanner\.ensemble"):
        threshold("regular:dv=3,dc=6")


def test_a_long_codes_waterfall_sits_at_its_threshold():
    code = tanner.code("regular:dv=3,dc=6,n=40000,seed=1")
    at = threshold(code).bp_ebn0
    curve = tanner.simulate(
        tanner.Decoder(code, iterations=100), ebn0=[at - 0.12, at + 0.17], frames=16, jobs=1
    )
    assert curve[0].fer > 0.9
    assert curve[1].fer < 0.1

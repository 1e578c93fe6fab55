"""Density evolution by iteration, GEXIT curves, EXIT charts and Shannon limits."""

import math

import numpy as np
import pytest
from scipy.special import erfc

import tanner
from tanner import Ensemble, InputError, gexit
from tanner.codes.ensembles import CoupledEnsemble, ProtographEnsemble, TurboEnsemble
from tanner.thresholds.capacity import shannon_limit
from tanner.thresholds.evolution import density_evolution
from tanner.thresholds.exit import exit_chart

REGULAR = Ensemble.regular(3, 6)
TWO_JUMPS = Ensemble({2: 0.3, 3: 0.3, 14: 0.4}, {7: 1})


def test_density_evolution_by_iteration():
    run = density_evolution(REGULAR, sigma=0.8, iterations=5)
    assert run.entropy[[1, 2, 5]] == pytest.approx([0.286378, 0.239895, 0.142266], abs=1e-6)
    assert run.message_error[[1, 2, 5]] == pytest.approx([0.081221, 0.066930, 0.038189], abs=1e-6)
    assert run.bit_error[0] == pytest.approx(erfc(1 / (0.8 * math.sqrt(2))) / 2)


@pytest.mark.parametrize(
    ("channel", "noise"), [("awgn", 0.85), ("rayleigh", 0.65), ("bsc", 0.07), ("bec", 0.4)]
)
def test_densities_are_symmetric_and_give_the_error_rates(channel, noise):
    run = density_evolution(REGULAR, channel, noise=noise, iterations=8)
    for densities, errors in (run.message_density, run.message_error), (run.posterior_density, run.bit_error):
        assert densities.min() >= 0
        assert densities.sum(1) == pytest.approx(1, abs=1e-7)
        assert densities[:, -2::-1] == pytest.approx(
            densities[:, :-1] * np.exp(-run.llr[:-1]), rel=1e-9, abs=1e-9
        )
        assert densities @ ((run.llr < 0) + (run.llr == 0) / 2) == pytest.approx(errors, abs=3e-5)
    assert (2 * run.bit_error <= run.mmse + 1e-12).all()
    assert (run.mmse <= 4 * run.bit_error * (1 - run.bit_error) + 1e-6).all()


def test_erasure_evolution_is_the_scalar_recursion():
    x, run = 0.42, density_evolution(REGULAR, "bec", p=0.42, iterations=60)
    for i in range(1, 61):
        y = 1 - (1 - x) ** 5
        x = 0.42 * y**2
        assert (run.entropy[i], run.bit_error[i]) == pytest.approx((x, 0.42 * y**3 / 2), abs=1e-13)


@pytest.mark.slow
@pytest.mark.parametrize(("channel", "noise"), [("rayleigh", {"sigma": 0.68}), ("bsc", {"p": 0.08})])
def test_density_evolution_predicts_a_simulation(channel, noise):
    code = tanner.code("regular:dv=3,dc=6,n=20000,seed=1")
    decoder = tanner.Decoder(code, schedule="flooding", iterations=3)
    (point,) = tanner.simulate(decoder, channel=channel, frames=32, jobs=1, **noise)
    assert point.ber == pytest.approx(
        density_evolution(code, channel, iterations=3, **noise).bit_error[3], rel=0.04
    )


def test_only_message_bits_count_in_5g():
    run = density_evolution(tanner.code("nr:k=100,n=400"), "bec", p=0.6)
    assert run.bit_error[-1] < 1e-12 < 0.01 < run.message_error[-1]


@pytest.mark.slow
def test_sampled_turbo_evolution_predicts_a_simulation():
    code = tanner.code("lte:k=6144")
    (point,) = tanner.simulate(
        tanner.Decoder(code, iterations=2, early_stop=False), ebn0=0, frames=48, jobs=1
    )
    assert point.ber == pytest.approx(density_evolution(code, ebn0=0, iterations=2).bit_error[2], rel=0.08)


def test_exact_turbo_evolution_changes_at_the_threshold():
    below, above = (density_evolution(TurboEnsemble(7, 5), "bec", p=p, iterations=200) for p in (0.64, 0.645))
    assert below.bit_error[-1] < 1e-9 < 0.05 < above.bit_error[-1]
    assert below.bit_error[0] == pytest.approx(0.32)


def test_gexit_and_entropy_bounds_on_the_gaussian_channel():
    curve = gexit(REGULAR, sigma=[1, 0.8, 0.9, 500])
    assert curve.bp[:2] == pytest.approx([0.539145, 0], abs=1e-6)
    assert curve.entropy_lower == pytest.approx([0.027430, 0, 0, 0.5], abs=4e-6)
    assert curve.entropy_upper[:2] == pytest.approx([0.027430 + 0.031557, 0], abs=2e-6)
    assert curve.area == pytest.approx(0.531557, abs=1e-6)
    fold = curve.extended.noise.argmin()
    assert curve.extended.message_entropy[fold] == pytest.approx(0.23683, abs=5e-5)
    assert curve.extended.trial_entropy[fold] == pytest.approx(-0.031557, abs=1e-6)
    mmse = density_evolution(REGULAR, sigma=1, iterations=100).mmse[-1]
    assert curve.bp[0] == pytest.approx(mmse / math.log(2), abs=1e-5)


def test_erasure_gexit_is_the_closed_form_on_both_sides_of_a_jump():
    levels = np.array([0.45, 0.5, 0.515, 0.516, 0.7, 1])
    x = np.ones(len(levels))
    for _ in range(5000):
        y = 1 - (1 - x) ** 6
        x = levels * (0.3 * y + 0.3 * y**2 + 0.4 * y**13)
    expected = sum(share * y**degree for degree, share in TWO_JUMPS.variable_nodes.items())
    assert gexit(TWO_JUMPS, "bec", p=levels).bp == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("ensemble", "channel"),
    [
        (REGULAR, "bsc"),
        (REGULAR, "rayleigh"),
        (TWO_JUMPS, "bec"),
        (Ensemble.regular(2, 4), "awgn"),
        (ProtographEnsemble([[0, 0, 1, 0, 2], [1, 1, 0, 1, 3], [1, 2, 0, 2, 1]], [4]), "awgn"),
        (CoupledEnsemble(3, 6, 4), "bec"),
        (TurboEnsemble(7, 5), "bec"),
    ],
)
def test_the_area_theorem(ensemble, channel):
    curve = gexit(ensemble, channel)
    entropy, height = curve.channel_entropy, curve.normalised
    areas = np.concatenate([[0], np.cumsum(np.diff(entropy) * (height[1:] + height[:-1]) / 2)])
    assert (np.diff(curve.noise) >= 0).all()
    assert curve.entropy_upper == pytest.approx(areas, abs=1e-3)
    assert curve.area == pytest.approx(areas[-1] + 1 - entropy[-1], abs=1e-3)
    assert (curve.entropy_lower <= curve.entropy_upper).all()
    assert curve.entropy_lower[curve.noise <= curve.limits.map_upper] == pytest.approx(0, abs=2e-6)
    assert curve.entropy_lower[-1] == pytest.approx(ensemble.rate - 1 + entropy[-1], abs=1e-4)


def test_no_tunnel_is_claimed_where_bits_have_degree_one():
    assert exit_chart(tanner.code("nr:k=100,n=400"), "bec", p=0.3).is_open is None


def test_erasure_exit_curves_are_polynomials():
    chart = exit_chart(REGULAR, "bec", p=0.4)
    assert chart.first == pytest.approx(1 - 0.4 * (1 - chart.a_priori) ** 2)
    assert chart.second == pytest.approx(chart.a_priori**5)
    assert chart.is_open


@pytest.mark.parametrize(
    ("source", "channel", "good", "bad"),
    [
        ("regular:dv=3,dc=6", "awgn", 0.8, 0.95),
        ("regular:dv=3,dc=6,n=20000", "bsc", 0.07, 0.1),
        ("turbo:feedback=7,forward=5", "bec", 0.6, 0.68),
        pytest.param("turbo:k=30000", "awgn", 1.15, 1.3, marks=pytest.mark.slow),
    ],
)
def test_a_trajectory_follows_the_curves(source, channel, good, bad):
    from tanner.formats.ensembles import code_or_ensemble

    ensemble = code_or_ensemble(source)
    opened, closed = (exit_chart(ensemble, channel, noise=noise, iterations=25) for noise in (good, bad))
    assert (opened.is_open, closed.is_open) == (True, False)
    assert closed.trajectory[-1, 1] < 0.9 < 0.999 < opened.trajectory[-1, 1]
    given, returned = opened.trajectory[1::2].T
    assert returned == pytest.approx(np.interp(given, opened.a_priori, opened.first), abs=0.03)


@pytest.mark.parametrize(
    "noise", [{}, {"sigma": [0.8, 0.9]}, {"p": 0.1}, {"sigma": 0.8, "ebn0": 1}, {"sigma": -1}]
)
def test_one_noise_level_of_the_channel_is_needed(noise):
    with pytest.raises(InputError):
        density_evolution(REGULAR, **noise)


@pytest.mark.parametrize("channel", ["awgn", "rayleigh"])
def test_qpsk_has_the_limit_of_bpsk(channel):
    assert shannon_limit(0.6, channel, "qpsk").ebn0 == pytest.approx(
        shannon_limit(0.6, channel).ebn0, abs=1e-5
    )


@pytest.mark.parametrize("channel", ["awgn", "rayleigh"])
@pytest.mark.parametrize("modulation", ["8psk", "16qam", "256qam"])
def test_the_shannon_limit_is_where_sampled_capacity_meets_the_rate(channel, modulation):
    rng, points, count = np.random.default_rng(0), tanner.constellation(modulation), 10_000
    sigma = shannon_limit(2 / 3, channel, modulation).noise
    gains = np.sqrt(rng.exponential(size=(count, 1))) if channel == "rayleigh" else 1
    noise = rng.normal(size=(count, 2)).view(complex)
    apart = gains * (rng.choice(points, (count, 1)) - points) / sigma + noise
    entropy = np.log2(np.exp((np.abs(noise) ** 2 - np.abs(apart) ** 2) / 2).sum(1))
    assert entropy.mean() == pytest.approx(np.log2(len(points)) / 3, abs=4 * entropy.std() / count**0.5)


@pytest.mark.parametrize("arguments", [(0,), (1,), (1.5,), (math.nan,), (0.5, "bsc", "16qam"), (0.5, "air")])
def test_bad_shannon_limits_are_refused(arguments):
    with pytest.raises(InputError):
        shannon_limit(*arguments)

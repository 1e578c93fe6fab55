"""The matrix-free methods, and the numerical traps of long codes."""

import itertools
import tracemalloc

import numpy as np
import pytest
import scipy.sparse

import tanner
from tanner import geometry
from tanner.geometry import Bonds, Checks, Constituent, Model, State, corrections, pair_terms, spectrum
from tanner.geometry.overlaps import Overlaps


def point_of(spec, index=0, **noise):
    code = tanner.code(spec)
    return geometry.equilibrium(Model.of(code, tanner.frame(code, index, **noise).llr))


@pytest.fixture(scope="module")
def decoded():
    return point_of("lte:k=6144", ebn0=2)


def test_the_tangent_bcjr_matches_central_differences_on_a_long_code():
    point = point_of("lte:k=6144", ebn0=-0.5)
    v, messages = spectrum.random_start(point.model.edges), point.model.messages
    expected = (messages(point.fields + 1e-5 * v) - messages(point.fields - 1e-5 * v)) / 2e-5
    np.testing.assert_allclose(point.jacobian_times(v), expected, atol=1e-7)


def test_trap_1_deviations_survive_where_the_means_have_saturated(decoded):
    assert (1 - decoded.eta**2 == 0).mean() > 0.9
    np.testing.assert_allclose(decoded.sigma, 1 / np.cosh(decoded.llr / 2), rtol=1e-12)
    assert np.isfinite([decoded.free_energy, decoded.hessian().lowest, decoded.correction().norm]).all()


@pytest.mark.parametrize("ebn0", [2, 7, 9])
def test_trap_2_correlations_are_symmetric_on_decoded_frames(ebn0):
    point = point_of("lte:k=512", ebn0=ebn0)
    v, w = np.random.default_rng(0).normal(size=(2, point.model.edges))
    assert w @ point.correlation_times(v) == pytest.approx(v @ point.correlation_times(w), rel=1e-10)
    assert np.abs(point.correlation_times(v)).max() > 0


def test_trap_3_the_radius_of_a_decoded_frame_is_about_0(decoded):
    assert decoded.spectrum().radius < 1e-3
    assert len(decoded.spectrum().eigenvalues) >= 2
    assert decoded.hessian().signature == (6144, 6144, 0)


def test_trap_4_a_decoded_ldpc_frame_has_a_fixed_point_only_with_soft_checks():
    code = tanner.code("regular:dv=3,dc=6,n=96")
    llr = tanner.frame(code, 0, ebn0=5).llr
    with pytest.raises(geometry.UnavailableError, match="no finite fixed point"):
        geometry.equilibrium(Model.of(code, llr))
    assert geometry.equilibrium(Model.of(code, llr, coupling=2)).spectrum().is_stable


def test_trap_4_a_clipped_message_has_no_derivative():
    state = State(Model([0.1, 5, 6], Checks([[1, 1, 1]], limit=2)))
    assert state.clipped.tolist() == [True, False, False]
    slopes = state.jacobian_times(np.ones(3))
    assert slopes[0] == 0 and (slopes[1:] > 0.9).all()


def test_trap_5_nothing_is_reported_where_clipping_breaks_the_m_condition():
    point = geometry.equilibrium(Model([-3, 5, 6], Checks([[1, 1, 1]], limit=2)))
    assert point.m_residual > 1
    for measure in point.correction, point.hessian, lambda: point.free_energy:
        with pytest.raises(geometry.UnavailableError, match="m-condition"):
            measure()


def test_trap_6_the_radius_on_a_crowded_rim():
    point = point_of("regular:dv=3,dc=6,n=6000", ebn0=0.5)
    times = spectrum.flooding_operator(point)
    growth, _ = spectrum._power_steps(times, spectrum.random_start(point.model.edges), 1000)
    assert point.spectrum().method == "arpack"
    assert point.spectrum().radius == pytest.approx(growth, rel=0.005)


def test_trap_7_hard_checks_of_degree_2_and_variables_of_degree_1():
    point = geometry.equilibrium(Model([0.1, -0.3, 0.2, 0.4], Checks([[1, 1, 0, 0], [0, 1, 1, 1]])))
    with pytest.raises(geometry.UnavailableError, match="S does not exist"):
        point.bethe_hessian()
    assert point.hessian().signature == (1, 1, 3)


@pytest.mark.parametrize(
    ("spec", "noise"),
    [
        ("lte:k=280", {"ebn0": -0.3}),
        ("regular:dv=3,dc=6,n=120", {"ebn0": 0}),
        ("regular:dv=3,dc=6,n=120", {"channel": "bec", "p": 0.47}),
        ("regular:dv=3,dc=4,n=120", {"channel": "bec", "p": 0.68}),
    ],
)
def test_matrix_free_results_agree_with_dense_ones(spec, noise):
    for index in range(3):
        try:
            point = point_of(spec, index, **noise)
        except geometry.UnavailableError:
            continue
        assert (point.spectrum().method, point.spectrum(None).method) == ("arpack", "dense")
        assert point.spectrum().radius == pytest.approx(point.spectrum(None).radius, abs=1e-5)
        if "ebn0" in noise:
            quick, full = point.hessian(), point.hessian(every=True)
            assert quick.signature == full.signature
            assert (quick.lowest, quick.highest) == pytest.approx((full.lowest, full.highest), rel=2e-3)


def test_the_signature_counts_real_unstable_modes():
    cliques = [np.array(list(itertools.combinations(range(8), 2))) + 8 * block for block in range(6)]
    couplings = np.repeat([0.3, 0.25, 0.21, 0.1, -0.25, 0.05], 28)
    point = geometry.equilibrium(Model(np.zeros(48), Bonds(np.concatenate(cliques), couplings)))
    assert point.hessian().signature == point.hessian(every=True).signature == (45, 291, 0)


def test_the_band_holds_the_correlations_of_a_long_trellis():
    point = point_of("lte:k=280", ebn0=-0.3)
    k, order = 280, np.argsort(point.model.variables[280:])
    blocks = spectrum.dense(point.correlation_times, 2 * k)
    products = blocks[:k, :k] * blocks[k:, k:][np.ix_(order, order)]
    np.testing.assert_allclose(point.correction().delta, -2 * point.eta * products.sum(axis=1), atol=1e-6)
    assert point.loop_weight == pytest.approx(products.sum() / 2, abs=1e-6)
    with pytest.raises(geometry.UnavailableError, match="enumerate"):
        point.correction("ratio")


def test_the_cumulant_of_a_turbo_code_needs_no_enumeration():
    small = point_of("turbo:k=10", ebn0=-1)
    overlaps = Overlaps.of(small.model, small.overlapping_pairs)
    expected = pair_terms.cumulant_by_enumeration(small, overlaps)
    np.testing.assert_allclose(small.correction("cumulant").delta, expected, atol=1e-10)
    assert point_of("lte:k=64", ebn0=-2).correction("cumulant").norm > 0


@pytest.mark.parametrize("size", [1, 30, 300, 3000])
def test_a_trellis_is_exact_at_any_size_of_llr(size):
    code, rng = tanner.TurboCode(np.arange(8)), np.random.default_rng(size)
    part = Constituent(code.trellis, np.arange(8), size * rng.normal(0, 0.3, (11, 2)))
    fields = size * rng.normal(0, 0.3, 8)
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    weights = part.terms(None, np.arange(256)) + (1 - 2 * bits) @ fields
    zeros, ones = (np.logaddexp.reduce(np.where(bits == b, weights[:, None], -np.inf)) for b in (0, 1))
    np.testing.assert_allclose(fields + part.messages(fields), (zeros - ones) / 2, atol=1e-9)
    gain = np.logaddexp.reduce(weights) - np.logaddexp(fields, -fields).sum()
    assert part.log_gains(fields)[0] == pytest.approx(gain, abs=1e-9)


def test_overlaps_past_the_limit_are_refused():
    h = scipy.sparse.csr_array(np.ones((700, 100), int))
    point = geometry.equilibrium(Model(np.zeros(100), Checks(h, 0.1)))
    with pytest.raises(geometry.UnavailableError, match="past the limit"):
        corrections.loops(point, point.overlapping_pairs)


@pytest.mark.slow
def test_memory_is_linear():
    def peak(n):
        code = tanner.code(f"regular:dv=3,dc=6,n={n}")
        frame = tanner.frame(code, 0, ebn0=0.5)
        tracemalloc.start()
        tanner.explain(code, frame.llr, frame.message).to_dict()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(6000)
    assert peak(24_000) < 5 * peak(6000) < 150e6


def test_averages_rank_interleavers_and_matrices():
    def second_order(code, **settings):
        return geometry.average_error(code, 12, ebn0=-1, **settings).second_order.median

    assert second_order(tanner.TurboCode(np.arange(256))) > 4 * second_order(tanner.code("lte:k=256"))
    ring = np.array([np.roll([1, 1, 1] + [0] * 9, shift) for shift in range(0, 12, 2)])
    crowded = np.array([np.roll([1, 1, 1, 1] + [0] * 8, shift) for shift in range(0, 12, 2)])
    assert (
        second_order(tanner.LDPCCode(ring), coupling=1)
        == 0
        < second_order(tanner.LDPCCode(crowded), coupling=1)
    )


def test_an_average_says_which_frames_it_left_out():
    found = geometry.average_error(tanner.code("regular:dv=3,dc=6,n=96"), 4, ebn0=8)
    assert (found.fixed_points, found.second_order, list(found.left_out.values())) == (0, None, [4])

"""The five theorems, against enumeration and finite differences."""

import itertools

import numpy as np
import pytest
import scipy.optimize
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner import geometry
from tanner.geometry import Bonds, Checks, Model, State, Tables
from tanner.geometry.hessian import hessian_times
from tanner.geometry.spectrum import dense

CHECKS = np.array([list(map(int, row)) for row in ["1101100", "1011010", "0111001", "1110011"]])
FANO = np.array([np.roll([1, 1, 0, 1, 0, 0, 0], shift) for shift in range(7)])
TURBO = tanner.TurboCode([5, 2, 7, 0, 3, 6, 1, 4])


def make(kind, seed=0, strength=1.0):
    rng = np.random.default_rng(seed)
    h = rng.normal(0, 0.5, 7)
    if kind == "turbo":
        return Model.of(TURBO, rng.normal(0.5, 1, TURBO.n), coupling=strength)
    if kind == "hard":
        return Model(h, Checks(CHECKS))
    checks = Checks(FANO if kind == "girth 6" else CHECKS, strength * 0.8)
    tables = Tables([(0, 1, 2), (3, 1, 2), (6, 5, 4), (4, 0, 5)], strength * rng.normal(0, 0.5, (4, 2, 2, 2)))
    bonds = Bonds([(0, 1), (2, 1), (1, 0), (5, 6)], strength * rng.normal(0, 0.5, 4))
    parts = {"tables": [tables], "bonds": [bonds], "mixed": [tables, checks, bonds]}.get(kind, [checks])
    return Model(h, *parts)


KINDS = ["turbo", "hard", "soft", "tables", "bonds", "mixed"]


def differences(function, x, step=1e-5):
    columns = [(function(x + step * e) - function(x - step * e)) / (2 * step) for e in np.eye(len(x))]
    return np.array(columns).T


def assert_same_values(found, expected, tolerance):
    gaps = np.abs(expected[np.abs(expected) > 0.02, None] - found)
    assert gaps[scipy.optimize.linear_sum_assignment(gaps)].max() < tolerance


def test_theorem_1_the_projection_is_nearest_and_keeps_the_marginals():
    model = make("mixed")
    exact = model.exact()
    x = 1 - 2 * (np.arange(128)[:, None] >> np.arange(7) & 1)

    def cross_entropy(theta):
        return np.logaddexp(model.h + theta, -model.h - theta).sum() - exact.chances @ x @ (model.h + theta)

    theta = model.project(exact.chances)
    np.testing.assert_allclose(theta, scipy.optimize.minimize(cross_entropy, np.zeros(7)).x, atol=1e-4)
    np.testing.assert_allclose(np.tanh(model.h + theta), exact.chances @ x, atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_theorem_2_both_conditions_hold_at_a_fixed_point_and_one_elsewhere(kind):
    model = make(kind)
    point, early = geometry.equilibrium(model), State(model).renewed()
    assert max(point.m_residual, point.e_residual, early.e_residual) < 1e-11
    assert early.m_residual > 1e-5
    with pytest.raises(geometry.UnavailableError, match="no fixed point"):
        geometry.Equilibrium(model, early.xi)


@pytest.mark.parametrize("kind", KINDS)
def test_the_jacobian_matches_finite_differences_at_any_iterate(kind):
    state = State(make(kind)).renewed()
    expected = differences(state.model.messages, state.fields)
    np.testing.assert_allclose(dense(state.jacobian_times, state.model.edges), expected, atol=1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_theorem_3_the_spectrum_is_that_of_the_iteration(kind):
    model = make(kind)
    point, schedule = geometry.equilibrium(model), "layered" if kind == "turbo" else "flooding"
    jacobian = differences(lambda xi: State(model, xi).renewed(schedule).xi, point.xi)
    assert_same_values(point.spectrum().eigenvalues, np.linalg.eigvals(jacobian), 1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_theorem_4_gradient_and_hessian_are_those_of_the_cost(kind):
    model = make(kind)
    early, point = State(model).renewed("flooding"), geometry.equilibrium(model)
    np.testing.assert_allclose(
        early.gradient, differences(lambda xi: State(model, xi).cost, early.xi), atol=1e-8
    )
    sigma = point.sigma[model.variables]
    expected = differences(lambda xi: State(model, xi).gradient, point.xi) / np.outer(sigma, sigma)
    np.testing.assert_allclose(dense(lambda v: hessian_times(point, v), model.edges), expected, atol=1e-6)


@pytest.mark.parametrize("kind", ["turbo", "soft", "mixed"])
def test_the_free_energy_and_the_means_respond_to_the_channel(kind):
    model = make(kind)
    point = geometry.equilibrium(model)

    def moved(h):
        other = geometry.equilibrium(Model(h, *model.parts))
        return np.append(other.eta, other.free_energy)

    expected, bethe = differences(moved, model.h), point.bethe_hessian()
    np.testing.assert_allclose(expected[-1], -point.eta, atol=1e-7)
    np.testing.assert_allclose(dense(point.response, len(model.h)), expected[:-1], atol=1e-6)
    np.testing.assert_allclose(
        np.outer(point.sigma, point.sigma) * np.linalg.inv(bethe), expected[:-1], atol=1e-6
    )
    fisher = dense(lambda v: v + point.correlation_times(v), model.edges)
    determinant = np.prod(1 - point.spectrum().eigenvalues).real
    assert determinant == pytest.approx(np.linalg.det(bethe) * np.linalg.det(fisher))


def slope(kind, residual):
    def size(strength):
        model = make(kind, strength=strength)
        point = geometry.equilibrium(model)
        return np.linalg.norm(residual(model.exact().eta - point.eta, point))

    return np.log2(size(0.004) / size(0.002))


@pytest.mark.parametrize("kind", ["turbo", "soft", "tables", "mixed"])
def test_theorem_5_the_error_has_slope_2_and_what_remains_slope_3(kind):
    assert slope(kind, lambda error, point: error) == pytest.approx(2, abs=0.05)
    remains = slope(kind, lambda error, point: error - point.correction("cumulant").delta)
    assert remains == pytest.approx(3, abs=0.05)


def test_without_4_cycles_the_error_itself_has_slope_3():
    assert slope("girth 6", lambda error, point: error) == pytest.approx(3, abs=0.05)
    point = geometry.equilibrium(make("girth 6"))
    assert [point.correction(form).norm for form in geometry.corrections.FORMS] == [0, 0, 0, 0]


@given(st.integers(0, 2**32))
def test_the_ratio_form_is_exact_for_two_terms(seed):
    rng = np.random.default_rng(seed)
    model = Model(
        rng.normal(0, 0.6, 7), Checks(CHECKS[rng.choice(4, 2, replace=False)], [np.inf, rng.normal()])
    )
    point = geometry.equilibrium(model)
    np.testing.assert_allclose(point.correction("ratio").eta, model.exact().eta, atol=1e-9)


@given(st.integers(0, 2**32), st.booleans())
def test_closed_forms_for_checks_agree_with_the_same_checks_as_tables(seed, is_hard):
    rng = np.random.default_rng(seed)
    scopes = np.sort([rng.choice(7, 4, replace=False) for _ in range(3)])
    h, couplings = rng.normal(0, 0.4, 7), np.full(3, np.inf) if is_hard else rng.normal(0, 0.6, 3)
    h[rng.integers(7)] = rng.choice([0, np.inf, 1])
    is_odd = np.indices((2,) * 4).sum(axis=0) % 2 == 1
    values = [np.where(is_odd, -each, 0 if is_hard else each) for each in couplings]
    checks = Model(h, Checks((scopes[..., None] == np.arange(7)).any(axis=1), couplings))
    try:
        one = geometry.equilibrium(checks)
    except geometry.UnavailableError:
        return
    other = geometry.Equilibrium(Model(h, Tables(scopes, values)), one.xi)
    assert one.free_energy == pytest.approx(other.free_energy)
    for form in geometry.corrections.FORMS[is_hard:]:
        np.testing.assert_allclose(one.correction(form).delta, other.correction(form).delta, atol=1e-8)


@given(st.integers(0, 2**32))
def test_bp_is_exact_on_a_tree(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 1, (2, 2, 2))
    values[tuple(rng.integers(2, size=3))] = -np.inf
    h = np.append(rng.normal(0, 1, 6), np.inf)
    model = Model(
        h, Tables([(2, 0, 1)], values), Checks([[0, 0, 1, 1, 1, 0, 0]]), Bonds([(4, 5), (6, 5)], -0.7)
    )
    point, exact = geometry.equilibrium(model), model.exact()
    np.testing.assert_allclose(point.eta, exact.eta, atol=1e-10)
    assert point.free_energy == pytest.approx(-exact.log_z)


def test_a_tables_axes_follow_its_scope():
    model = Model([0, 0], Tables([(1, 0)], [[-np.inf, 0], [-np.inf, -np.inf]]))
    np.testing.assert_allclose(geometry.equilibrium(model).eta, [-1, 1])


def test_the_pair_that_contributes_most_comes_first():
    model = Model(np.full(4, 0.3), Bonds([(0, 1), (0, 1), (2, 3), (3, 2)], [0.1, 0.1, 0.6, 0.6]))
    point = geometry.equilibrium(model)
    for form in "local", "covariance":
        assert point.correction(form).pairs.tolist() == [[2, 3], [0, 1]]


def frustrated():
    """Spins that all repel each other: flooding flips them together, for ever."""
    return Model(np.linspace(0.05, 0.2, 6), Bonds(list(itertools.combinations(range(6), 2)), -0.3))


def test_damping_stabilises_just_below_the_predicted_limit():
    point = geometry.equilibrium(frustrated())
    spectrum = point.spectrum()
    assert spectrum.radius > 1

    def converges(damping):
        run = geometry.iterate(point.model, 1500, schedule="flooding", damping=damping, start=point.xi + 1e-4)
        return run.converged

    assert converges(0.97 * spectrum.damping_limit)
    assert not converges(1.03 * spectrum.damping_limit)
    assert np.abs(spectrum.damped(spectrum.best_damping)).max() < 1


def test_no_damping_stabilises_a_real_eigenvalue_beyond_1():
    point = geometry.equilibrium(Model(np.zeros(4), Bonds(list(itertools.combinations(range(4), 2)), 1.0)))
    assert point.spectrum().radius == pytest.approx(2 * np.tanh(1))
    assert point.spectrum().damping_limit is None
    assert point.hessian().signature == (3, 9, 0)
    assert np.count_nonzero(np.linalg.eigvalsh(point.bethe_hessian()) < 0) == 1


@pytest.mark.parametrize("model", [frustrated(), make("turbo"), make("hard")], ids=["ising", "turbo", "hard"])
def test_the_double_loop_descends_to_a_fixed_point_of_bp(model):
    run = geometry.double_loop(model, tolerance=1e-8)
    assert run.converged
    assert np.diff(run.free_energies).max() < 1e-7
    assert run.free_energies[-1] == pytest.approx(geometry.Equilibrium(model, run.xi[-1]).free_energy)


def test_the_trajectory_follows_the_decoder():
    code = tanner.code("regular:dv=3,dc=6,n=96")
    llr = tanner.frame(code, 0, ebn0=0).llr
    for schedule in "layered", "flooding":
        run = geometry.iterate(Model.of(code, llr), 4, schedule=schedule)
        decoded = tanner.Decoder(code, schedule=schedule, iterations=4).decode(llr, soft=True)
        assert run.llr.shape == (5, 96)
        np.testing.assert_allclose(run.llr[[0, 4]], [llr, decoded.llr], atol=1e-3)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Model([0, np.nan], Bonds([(0, 1)], 1)), "NaN"),
        (lambda: Model([0, 0], Bonds([(0, 2)], 1)), "variable 2"),
        (lambda: Model([0, 0]), "needs parts"),
        (lambda: Bonds([(1, 1)], 1), "twice"),
        (lambda: Checks(CHECKS, [1, 2]), "each of the 4"),
        (lambda: Tables([(0, 1)], [0, 1, 2, 3]), "shape"),
        (lambda: Tables([(0,)], [-np.inf, -np.inf]), "allow"),
        (lambda: Model(np.zeros(21), Bonds([(0, 1)], 1)).exact(), "limit of 20"),
        (lambda: geometry.iterate(make("soft"), damping=0), "damping"),
        (lambda: geometry.iterate(TURBO), "Model.of"),
        (lambda: geometry.equilibrium(make("soft")).correction("exact"), "form"),
    ],
)
def test_bad_input_is_named(build, cause):
    with pytest.raises(tanner.InputError, match=cause):
        build()

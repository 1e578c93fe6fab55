"""Every output of tests/data/geometry_cases.json, whose values come from enumeration."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.optimize

import tanner
from tanner import geometry

CASES = json.loads((Path(__file__).parents[1] / "data/geometry_cases.json").read_text())["cases"]
RUNS = [
    pytest.param(case, run, id=f"{case['name']}-{run['scale']}") for case in CASES for run in case["runs"]
]


def code_and_llr(case):
    given = case["inputs"]
    if case["kind"] == "ldpc":
        h = np.zeros((len(given["checks"]), len(given["llr"])), int)
        for row, scope in zip(h, given["checks"], strict=True):
            row[scope] = 1
        return tanner.LDPCCode(h), np.array(given["llr"])
    feedback, forward = (int("".join(map(str, given[name])), 2) for name in ("feedback", "feedforward"))
    code = tanner.TurboCode(given["interleaver"], feedback, forward, terminated=given["terminated"])
    llr = np.zeros(code.n)
    llr[code.message_positions] = given["llr_systematic"]
    for places, outputs in zip(code.trellis_positions, given["llr_encoder"], strict=True):
        llr[np.concatenate([places[: code.k, 1], places[code.k :, 0], places[code.k :, 1]])] = outputs
    return code, llr


def model_of(case, scale):
    given = case["inputs"]
    if case["kind"] == "ising":
        return geometry.Model(
            given["h"], geometry.Bonds(given["edges"], scale * np.array(given["couplings"]))
        )
    return geometry.Model.of(*code_and_llr(case), coupling=scale)


def by_scope(case, model, xi):
    scopes = case["inputs"].get("checks") or case["inputs"].get("edges") or [range(len(model.h))] * 2
    rows = model.by_member(xi).toarray()
    return np.concatenate([row[list(scope)] for row, scope in zip(rows, scopes, strict=True)])


@pytest.mark.parametrize(("case", "run"), RUNS)
def test_every_output(case, run):
    model = model_of(case, run["scale"])
    point, exact = geometry.equilibrium(model), model.exact()
    found = {
        "log_z": exact.log_z,
        "eta_exact": exact.eta,
        "xi_first_sweep": by_scope(case, model, geometry.iterate(model).xi[1]),
        "xi": by_scope(case, model, point.xi),
        "theta": point.theta,
        "eta_bp": point.eta,
        "phi_0": point.phi_0,
        "phi_r": point.phi,
        "F": point.free_energy,
        "spectral_radius": point.spectrum().radius,
        "hessian_eigenvalues": point.hessian().eigenvalues,
        "hessian_signature": point.hessian().signature,
        "loop_weight": point.loop_weight,
    }
    for form in "cumulant", "ratio", "local", "covariance":
        if run[f"delta_{form}"] is None:
            with pytest.raises(geometry.UnavailableError, match="hard checks"):
                point.correction(form)
        else:
            found[f"delta_{form}"] = point.correction(form).delta
    assert {name for name, value in run.items() if value is not None} - set(found) <= {
        "scale",
        "T_eigenvalues",
    }
    for name, value in found.items():
        expected = np.concatenate(run[name]) if name.startswith("xi") else run[name]
        np.testing.assert_allclose(value, expected, rtol=0, atol=1e-8, err_msg=name)

    expected = np.array(run["T_eigenvalues"]) @ [1, 1j]
    gaps = np.abs(expected[np.abs(expected) > 1e-3, None] - point.spectrum().eigenvalues)
    assert len(point.spectrum().eigenvalues) == len(expected)
    assert gaps[scipy.optimize.linear_sum_assignment(gaps)].max(initial=0) < 1e-6
    assert max(point.m_residual, point.e_residual, np.abs(point.gradient).max()) < 1e-10


@pytest.mark.parametrize("case", CASES[:3], ids=lambda case: case["name"])
def test_explain_gives_the_same_values(case):
    why, run = tanner.explain(*code_and_llr(case)), case["runs"][0]
    found = [*np.tanh(why.llr / 2), why.spectral_radius, why.free_energy, *why.correction.delta]
    expected = [*run["eta_bp"], run["spectral_radius"], run["F"], *run["delta_local"]]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8)

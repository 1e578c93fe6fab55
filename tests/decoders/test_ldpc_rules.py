"""Each rule and schedule against the textbook, enumeration and closed forms."""

import numpy as np
import pytest
import reference_bp as reference
from reference_bp import HAMMING, HAMMING_WORD, noisy_frames

import tanner

pytestmark = pytest.mark.kernels

RULES = {
    "sum-product": {},
    "min-sum": {"algorithm": "min-sum", "scale": 0.75},
    "int8": {"algorithm": "min-sum", "scale": 0.75, "precision": "int8"},
}
every_rule = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
every_schedule = pytest.mark.parametrize("schedule", ["layered", "flooding"])
MANY = 70


def irregular_matrix():
    """Check degrees on both sides of those that are kept in registers."""
    rng = np.random.default_rng(1)
    h = np.zeros((30, 61), int)
    for row in h:
        row[rng.choice(61, rng.integers(2, 13), replace=False)] = 1
    return h


def decode(h, llr, **settings):
    """Decode one frame in a batch, beside a wide check on other bits: then all tests share their kernels."""
    h = np.array(h)
    wider = np.block([[h, np.zeros((len(h), 11))], [np.zeros(h.shape[1]), np.ones(11)]])
    padded = np.tile([*llr, *[np.abs(np.nan_to_num(llr, posinf=1, neginf=1)).mean() or 1] * 11], (MANY, 1))
    out = tanner.Decoder(tanner.LDPCCode(wider), **settings).decode(padded, soft=True)
    return out.codeword[0, :-11].tolist(), out.llr[0, :-11], out.converged[0], out.iterations[0]


@every_schedule
@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({}, reference.sum_product),
        ({"algorithm": "min-sum"}, reference.min_sum()),
        ({"algorithm": "min-sum", "scale": 0.8, "offset": 0.3}, reference.min_sum(0.8, 0.3)),
    ],
)
def test_posteriors_equal_the_textbook(schedule, settings, rule):
    h = irregular_matrix()
    code = tanner.LDPCCode(h)
    _, llr = noisy_frames(code, MANY, 0.9)
    decoder = tanner.Decoder(code, schedule=schedule, iterations=4, early_stop=False, **settings)
    expected = reference.decode(h, llr, rule, schedule, 4)
    np.testing.assert_allclose(decoder.decode(llr, soft=True).llr, expected, rtol=1e-3, atol=1e-3)


@every_schedule
@pytest.mark.parametrize(("algorithm", "combine"), [("sum-product", np.logaddexp), ("min-sum", np.maximum)])
def test_a_tree_gives_the_exact_posteriors(schedule, algorithm, combine):
    h = np.zeros((4, 11), int)
    for row, columns in zip(h, [[0, 1, 2], [2, 3, 4, 5], [5, 6], [3, 7, 8, 9, 10]], strict=True):
        row[columns] = 1
    code = tanner.LDPCCode(h)
    _, llr = noisy_frames(code, MANY, 1)
    decoder = tanner.Decoder(code, algorithm, schedule=schedule, iterations=5, early_stop=False)
    expected = reference.enumerated(h, llr, combine)
    np.testing.assert_allclose(decoder.decode(llr, soft=True).llr, expected, atol=1e-4)


@every_schedule
@pytest.mark.parametrize("offset", [0, 0.5])
def test_int8_follows_float32_whatever_the_units(schedule, offset):
    code = tanner.LDPCCode(irregular_matrix())
    _, llr = noisy_frames(code, MANY, 0.8)
    for unit in 1, 1e-3, 100:
        settings = {"schedule": schedule, "iterations": 1, "scale": 0.75, "offset": offset * unit}
        exact, coarse = (
            tanner.Decoder(code, "min-sum", precision=precision, **settings).decode(llr * unit, soft=True).llr
            for precision in ("float32", "int8")
        )
        assert abs(coarse - exact).mean() < 0.06 * abs(exact).mean()


def test_one_sign_throughout():
    _, llr, _, _ = decode([[1, 1, 1]], [1, 2, -0.5], iterations=1)
    np.testing.assert_allclose(llr, [0.6225, 1.7727, 0.2353], atol=1e-4)


@every_schedule
@pytest.mark.parametrize("size", [15, 30, 40])
def test_large_values_stay_accurate(schedule, size):
    _, llr, _, _ = decode([[1, 1, 1]], [0, size, size], schedule=schedule)
    assert llr[0] == pytest.approx(size - np.log(2), abs=1e-4)


@every_rule
@every_schedule
@pytest.mark.parametrize("size", [1e-20, 100, 1e30, np.inf])
def test_no_nan_comes_out(rule, schedule, size):
    contradiction = size * np.array([1, 1, 1, 1, -1, -1, 1])
    word, llr, converged, _ = decode(
        HAMMING, contradiction, schedule=schedule, iterations=100, early_stop=False, **rule
    )
    assert not np.isnan(llr).any()
    assert not converged or not (HAMMING @ word % 2).any()
    if size == np.inf:
        assert (word, converged) == ([0, 0, 0, 0, 1, 1, 0], False)


@every_rule
@every_schedule
@pytest.mark.parametrize(
    "llr",
    [
        [0, np.inf, np.inf, np.inf, -np.inf, -np.inf, np.inf],
        np.log(19) * np.array([1, 1, 1, 1, -1, -1, 1]),
        [1, 4, 4, 4, -4, -4, 4],
    ],
)
def test_any_channel(rule, schedule, llr):
    word, _, converged, _ = decode(HAMMING, llr, schedule=schedule, **rule)
    assert (word, converged) == (HAMMING_WORD, True)


def test_iterations_are_reported():
    llr = [1, 4, 4, 4, -4, -4, 4]
    assert decode(HAMMING, llr, schedule="flooding")[3] == 1
    assert decode(HAMMING, llr, schedule="flooding", iterations=7, early_stop=False)[2:] == (True, 7)


def test_a_failed_frame_says_so():
    word, _, converged, iterations = decode([[1, 1, 1]], [1, 1, -1])
    assert (word, converged, iterations) == ([0, 0, 1], False, 50)


def test_converged_does_not_mean_best():
    llr = np.log(19) * (1 - 2 * np.array([1, 0, 0, 1, 1, 1, 0]))
    word, _, converged, iterations = decode(HAMMING, llr, schedule="flooding")
    assert (word, converged, iterations) == ([0, 1, 1, 0, 1, 1, 0], True, 1)


@every_rule
@every_schedule
def test_a_tie_decides_zero_and_has_not_converged(rule, schedule):
    word, _, converged, _ = decode(HAMMING, [0, -0.0, 0, 0, -0.0, 0, 0], schedule=schedule, **rule)
    assert (word, converged) == ([0] * 7, False)


@every_rule
@every_schedule
def test_checks_and_columns_of_weight_0_and_1(rule, schedule):
    h = [[1, 0, 0, 0], [0, 0, 0, 0], [0, 1, 1, 0]]
    word, _, converged, _ = decode(h, [-2, -3, 1, -2], schedule=schedule, **rule)
    assert (word, converged) == ([0, 1, 1, 1], True)


@every_rule
@every_schedule
def test_erasures_are_filled_as_by_peeling(rule, schedule):
    h = irregular_matrix()
    code, rng = tanner.LDPCCode(h), np.random.default_rng(0)
    words = code.encode(rng.integers(0, 2, (MANY, code.k)))
    erased = rng.random(words.shape) < 0.35
    llr = np.where(erased, 0, np.where(words, -np.inf, np.inf))
    out = tanner.Decoder(code, schedule=schedule, early_stop=False, **rule).decode(llr, soft=True)
    for _ in range(61):
        erased &= (erased @ h.T == 1) @ h == 0
    assert 0 < erased.any(axis=1).sum() < MANY
    np.testing.assert_array_equal(out.llr == 0, erased)
    np.testing.assert_array_equal(out.codeword, words & ~erased)


@every_rule
@every_schedule
@pytest.mark.parametrize("decibels", [20, 40, 60])
def test_no_errors_at_high_snr(rule, schedule, decibels):
    code = tanner.LDPCCode(irregular_matrix())
    messages, llr = noisy_frames(code, MANY, 10 ** (-decibels / 20))
    out = tanner.Decoder(code, schedule=schedule, early_stop=False, **rule).decode(llr, soft=True)
    assert out.converged.all()
    np.testing.assert_array_equal(out.message, messages)


@pytest.mark.slow
def test_int8_keeps_up_with_float32_on_a_code_that_is_sensitive_to_the_scale():
    code = tanner.code("nr:k=528,n=1584,bg=1")

    def errors(precision, ebn0):
        decoder = tanner.Decoder(code, "min-sum", scale=0.75, iterations=20, precision=precision)
        return tanner.simulate(decoder, ebn0=ebn0, frames=20_000)[0].frame_errors

    assert errors("int8", 1.56) < errors("float32", 1.5)

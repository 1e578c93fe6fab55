import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner.codes import gf2
from tanner.codes.linear import LinearCode
from tanner.exact import bit_order, sections, solver
from tanner.exact.reach import OutOfReach

pytestmark = pytest.mark.kernels

HAMMING = [[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]]
SOFT_METHODS = "enumeration", "trellis"


def regular(n):
    return tanner.code(f"regular:dv=3,dc=6,n={n},seed=1")


CODES = {
    "hamming": lambda: tanner.LDPCCode([*HAMMING, [0, 1, 1, 0, 1, 1, 0]]),
    "repetition": lambda: tanner.LDPCCode([[1, 1, 0], [0, 1, 1]]),
    "free and fixed bits": lambda: tanner.LDPCCode([[1, 1, 0, 0, 1], [0, 0, 1, 0, 0]]),
    "rate matched": lambda: tanner.LDPCCode(
        regular(16).parity_check, transmitted=[*range(3, 16), 4, 4, 9], known=[1]
    ),
    "turbo": lambda: tanner.TurboCode([3, 0, 4, 1, 5, 2], 0o7, 0o5, puncture=[[1, 0], [1, 1], [0, 1]]),
    "turbo with a common factor": lambda: tanner.TurboCode([3, 0, 4, 1, 2], 0o17, [0o11, 0o14]),
    "open turbo": lambda: tanner.TurboCode([2, 0, 3, 1], 0o23, 0o35, terminated=False),
}


def every_message(code):
    return np.array([*itertools.product((0, 1), repeat=code.k)])


def by_definition(code, llr):
    """The message bits' LLRs, the entropy and ln Z′, with each codeword's cost as an exact fraction."""
    messages, costs = every_message(code), {}
    for index, word in enumerate(code.encode(messages)):
        against = np.abs(llr[word != (llr < 0)])
        if np.isfinite(against).all():
            costs[index] = sum(map(Fraction, against), Fraction(0))

    def summed(indices):
        least = min(costs[index] for index in indices)
        return least, math.log(sum(math.exp(least - costs[index]) for index in indices))

    def bit_llr(bit):
        zeros, ones = ([index for index in costs if messages[index, bit] == value] for value in (0, 1))
        if not zeros or not ones:
            return math.inf if zeros else -math.inf
        (least0, log0), (least1, log1) = summed(zeros), summed(ones)
        return float(least1 - least0) + log0 - log1

    least, log_sum = summed(costs)
    logs = np.array([float(least - cost) - log_sum for cost in costs.values()])
    log_partition = log_sum - float(least) - np.log1p(np.exp(-np.abs(llr))).sum()
    return [*map(bit_llr, range(code.k))], -np.exp(logs) @ logs / math.log(2), log_partition


def awkward_frames(code, rng):
    signs = 1 - 2.0 * code.encode(rng.integers(2, size=code.k))
    noisy = signs * (1.5 + 2 * rng.standard_normal(code.n))
    some, flips = rng.random(code.n) < 0.4, rng.choice([-1.0, 1.0], code.n)
    scaled = [noisy * scale for scale in (0, 1e-3, 1, 30, 200, 1e4, 1e9)]
    certain = [np.where(some, signs * size, noisy) for size in (700, 1e30, 1e300, np.inf)]
    at_odds = [np.where(rng.random(code.n) < 0.7, flips * size, noisy) for size in (800, 1e9, 2.0**100)]
    return np.array([*scaled, *certain, *at_odds])


def of_messages(code, llr):
    return llr[..., code.message_positions] if code.family == "ldpc" else llr


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-10)


def assert_same_posterior(ours, theirs):
    for name in "llr", "entropy", "log_partition":
        assert_close(getattr(ours, name), getattr(theirs, name))


@pytest.mark.parametrize("method", SOFT_METHODS)
@pytest.mark.parametrize("name", CODES)
def test_posteriors_meet_the_definition_for_llrs_of_every_size(name, method):
    code = CODES[name]()
    frames = awkward_frames(code, np.random.default_rng(1))
    if name == "rate matched":  # repeats are added in floating point, which a huge one would swamp
        frames[:, -3:] = frames[:, [1, 1, 6]]
    exact = tanner.posterior(code, frames, method=method)
    llr, entropy, log_partition = zip(*(by_definition(code, frame) for frame in frames), strict=True)
    assert_close(of_messages(code, exact.llr), llr)
    assert_close(exact.entropy, entropy)
    assert_close(exact.log_partition, log_partition)


@pytest.mark.parametrize("name", CODES)
def test_all_three_methods_agree_on_erasures(name):
    code, rng = CODES[name](), np.random.default_rng(2)
    sent = code.encode(rng.integers(2, size=(60, code.k)))
    llr = np.where(
        rng.random(sent.shape) < np.linspace(0, 1, 60)[:, None], 0, np.where(sent, -np.inf, np.inf)
    )
    for method in SOFT_METHODS:
        assert_same_posterior(*(tanner.posterior(code, llr, method=each) for each in ("elimination", method)))


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 11), st.floats(0.1, 0.6))
def test_the_methods_agree_on_any_matrix(seed, checks, spare, density):
    rng = np.random.default_rng(seed)
    code = tanner.LDPCCode(rng.random((checks, checks + spare)) < density)
    frames = awkward_frames(code, rng)[:11]
    assert_same_posterior(*(tanner.posterior(code, frames, method=method) for method in SOFT_METHODS))


def test_cosets_beyond_the_lanes_change_nothing(monkeypatch):
    code = regular(24)
    frames = awkward_frames(code, np.random.default_rng(3))
    monkeypatch.setattr(sections, "MAX_STATES", 60)
    solver._planned.cache_clear()
    assert solver.Solver(LinearCode.of(code), "trellis", 1).method(False)._cosets > 8 * sections.LANES
    assert_same_posterior(
        *(tanner.posterior(code, frames, method=each, max_seconds=1) for each in SOFT_METHODS)
    )


def test_a_single_check_gives_the_tanh_rule_at_any_length():
    llr = 9 + np.random.default_rng(4).standard_normal(1500)
    halves = np.tanh(llr / 2)
    exact = tanner.posterior(tanner.LDPCCode(np.ones((1, 1500))), llr)
    assert_close(exact.llr, llr + 2 * np.arctanh(halves.prod() / halves))
    assert_close(tanner.posterior(tanner.LDPCCode(np.ones((1, 1500))), np.full(1500, 1e-9)).entropy, 1499)


def test_bp_is_exact_on_a_shuffled_tree():
    rng, checks = np.random.default_rng(5), 120
    h = np.zeros((checks, 2 * checks + 1), int)
    for check in range(checks):
        h[check, [check // 2, 2 * check + 1, 2 * check + 2]] = 1
    code = tanner.LDPCCode(h[:, rng.permutation(h.shape[1])])
    llr = 1 + rng.standard_normal((3, code.n))
    bp = tanner.Decoder(code, early_stop=False).decode(llr, soft=True)
    np.testing.assert_allclose(tanner.posterior(code, llr).llr, bp.llr, atol=2e-4)


def test_annealing_tracks_the_ranks_and_shrinks_the_trellis():
    code = LinearCode.of(regular(48))
    generator = code.generator()
    start = bit_order.BitOrder.of(generator, np.arange(48))
    found = bit_order.annealed(generator, start, 300, seed=0)

    def rank(columns):
        return len(gf2.row_reduce(gf2.pack(generator[:, columns]), len(columns))) if len(columns) else 0

    assert sorted(found.order) == [*range(48)]
    assert found.widths.tolist() == [rank(found.order[:i]) + rank(found.order[i:]) - 24 for i in range(49)]
    assert found.widths.max() <= 15 < 20 <= start.widths.max()


def test_long_erasure_patterns_meet_dense_elimination():
    code, rng = regular(1000), np.random.default_rng(6)
    h, sent = code.parity_check.toarray().astype(np.uint8), code.encode(rng.integers(2, size=code.k))
    for share in 0.3, 0.46, 0.5, 0.53, 0.7, 1:
        erased = rng.random(code.n) < share
        llr = np.where(erased, 0, np.where(sent, -np.inf, np.inf))
        reduced, places = gf2.pack(h[:, erased]), np.flatnonzero(erased)
        pivots = gf2.row_reduce(reduced, len(places))
        undecided = erased.copy()
        undecided[places[pivots]] = np.bitwise_count(reduced[: len(pivots)]).sum(axis=1) > 1
        exact, ml = tanner.posterior(code, llr), tanner.ExactDecoder(code, "ml").decode(llr)
        assert exact.entropy == len(places) - len(pivots)
        assert np.array_equal(exact.llr, np.where(undecided, 0, np.where(sent, -np.inf, np.inf)))
        assert not (h @ ml.codeword & 1).any() and (ml.codeword == sent)[~undecided].all()
        assert ml.converged == (not undecided.any())


@pytest.mark.parametrize("method", SOFT_METHODS)
@pytest.mark.parametrize("name", CODES)
def test_ml_returns_a_cheapest_codeword_and_reports_ties(name, method):
    code, rng = CODES[name](), np.random.default_rng(7)
    hard = rng.choice([-1.0, 1.0], (20, code.n))
    frames = np.concatenate([awkward_frames(code, rng)[:11], hard * 2.1972, hard * 5000.1])
    out = tanner.ExactDecoder(code, "ml", method=method).decode(frames)
    words = code.encode(every_message(code))
    for llr, message, converged in zip(frames, out.message, out.converged, strict=True):
        costs = np.array([math.fsum(np.abs(llr[word != (llr < 0)])) for word in words])
        assert math.fsum(np.abs(llr[code.encode(message) != (llr < 0)])) == costs.min()
        assert converged == ((costs == costs.min()).sum() == 1)


def test_ml_does_not_depend_on_the_scale_of_the_llrs():
    code, llr = regular(32), np.random.default_rng(8).standard_normal((20, 32))
    decoder = tanner.ExactDecoder(code, "ml")
    for scale in 1e-30, 1e5, 1e200:
        assert np.array_equal(decoder.decode(llr * scale).codeword, decoder.decode(llr).codeword)


def test_a_map_tie_decides_zero_and_has_not_converged():
    out = tanner.ExactDecoder(tanner.LDPCCode([[1, 1]])).decode([[0.3, -0.3], [0.3, -0.4]], soft=True)
    assert out.message.tolist() == [[0], [1]] and out.converged.tolist() == [False, True]
    assert not tanner.ExactDecoder(tanner.LDPCCode([[1, 1, 1]])).decode([1, 1, -1]).converged


def test_each_optimum_wins_its_own_error_rate():
    code = regular(24)
    decoders = (
        tanner.Decoder(code),
        tanner.ExactDecoder(code),
        pickle.loads(pickle.dumps(tanner.ExactDecoder(code, "ml"))),
    )
    bp, bitwise, ml = (tanner.simulate(each, ebn0=0, frames=6000, jobs=1)[0] for each in decoders)
    assert ml.fer < bitwise.fer < bp.fer
    assert bitwise.ber < min(ml.ber, bp.ber)


def test_frames_keep_their_axes_and_may_mix_methods():
    code, rng = regular(32), np.random.default_rng(9)
    llr = rng.standard_normal((2, 3, 32)).astype(np.float32)
    llr[1, 1] = np.where(llr[1, 1] > 0, np.inf, 0)
    kept = llr.copy()
    exact = tanner.posterior(code, llr)
    assert (exact.llr.shape, exact.entropy.shape) == ((2, 3, 32), (2, 3))
    assert_same_posterior(exact, tanner.posterior(code, llr, method="trellis"))
    assert np.array_equal(llr, kept)
    assert tanner.posterior(code, llr[:0]).llr.shape == (0, 3, 32)
    assert tanner.ExactDecoder(code).decode(llr[:0]).message.shape == (0, 3, code.k)


@pytest.mark.parametrize("method", solver.METHODS)
def test_certain_bits_that_fit_no_codeword_are_an_error(method):
    llr = np.full((3, 7), np.inf)
    llr[2, 0] = -np.inf
    for algorithm in "map", "ml":
        with pytest.raises(tanner.InputError, match="in frame 2, the certain bits"):
            tanner.ExactDecoder(tanner.LDPCCode(HAMMING), algorithm, method=method).decode(llr)


@pytest.mark.parametrize(
    ("llr", "options", "cause"),
    [
        ([np.nan] * 7, {}, "NaN"),
        ([1] * 6, {}, "7 values"),
        ([1] * 7, {"method": "elimination"}, "only erasures"),
        ([1] * 7, {"method": "dual"}, "method must be"),
        ([1] * 7, {"max_seconds": 0}, "max_seconds"),
    ],
)
def test_bad_input_names_its_cause(llr, options, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.posterior(tanner.LDPCCode(HAMMING), llr, **options)


@pytest.mark.parametrize("n", [160, 1000, 10_000])
def test_long_codes_are_refused_with_an_alternative(n):
    with pytest.raises(OutOfReach, match=r"past exact decoding: .*trellis.*osd=2"):
        tanner.posterior(regular(n), np.ones(n))


def test_the_limit_on_time_holds_for_every_method():
    code = regular(48)
    for method, llr in ("trellis", np.ones(48)), ("enumeration", np.ones(48)), ("elimination", np.zeros(48)):
        with pytest.raises(OutOfReach):
            tanner.posterior(code, llr, method=method, max_seconds=1e-8)

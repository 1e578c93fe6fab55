import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner.exact import (
    SpinGlass,
    check_erasing,
    disorder_average,
    first_inequality,
    neighbourhood,
    nishimori_identity,
    second_inequality,
    tree_fraction,
)

HAMMING = [[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]]
C4 = [[1, 1, 1, 0], [0, 1, 1, 1]]
LN2 = math.log(2)


def regular(n, seed=1):
    return tanner.code(f"regular:dv=3,dc=6,n={n},seed={seed},girth=4")


def three_spins(t):
    return SpinGlass([[1, 1, 1]], t, sigma=np.array([0.5, 0.7, 0.3]) ** -0.5)


def agrees(estimate, value, deviations=4):
    return np.all(np.abs(estimate.mean - value) <= deviations * estimate.error + 1e-12)


@given(st.integers(0, 10**6), st.integers(1, 8), st.integers(0, 9))
def test_gibbs_averages_are_sums_over_all_spins(seed, size, checks):
    rng = np.random.default_rng(seed)
    h, t = rng.random((checks, size)) < 0.5, rng.choice([0, 0.7, np.inf], checks)
    llr, couplings = 2 * rng.standard_normal(size), rng.standard_normal((t == 0.7).sum())
    state = SpinGlass(h, t).gibbs(llr, couplings)
    spins = np.array([*itertools.product((1, -1), repeat=size)])
    products = np.where(h[None], spins[:, None], 1).prod(axis=2)
    energy = -(products[:, t == 0.7] - 1) @ couplings - spins @ llr / 2
    energy[(products[:, t == np.inf] < 0).any(axis=1)] = np.inf
    weights = np.exp(-energy)
    chances, chosen = weights / weights.sum(), np.flatnonzero(rng.random(size) < 0.6)
    assert state.energy(spins) == pytest.approx(energy)
    assert state.free_energy == pytest.approx(-math.log(weights.sum()))
    assert state.magnetisation == pytest.approx(chances @ spins, abs=1e-10)
    assert state.average(chosen) == pytest.approx(chances @ spins[:, chosen].prod(axis=1), abs=1e-10)
    assert state.entropy == pytest.approx(-chances[chances > 0] @ np.log2(chances[chances > 0]), abs=1e-10)


def test_hard_checks_give_the_posterior_and_strong_ones_approach_it():
    code = tanner.LDPCCode(regular(24).parity_check, punctured=[3], known=[5])
    llr = 1 + np.random.default_rng(0).standard_normal((5, code.n))
    exact = tanner.posterior(code, llr)
    for state in SpinGlass(code).gibbs(llr), SpinGlass(code, t=30).gibbs(llr, np.full(12, 30)):
        assert state.magnetisation == pytest.approx(exact.magnetisation)
        assert state.entropy == pytest.approx(exact.entropy)
        assert state.average(code.parity_check[[2]].indices) == pytest.approx(1)


def test_the_four_bit_code_has_one_entropy_by_every_formula():
    def observable(state):
        m, log_z = state.magnetisation, state.log_partition
        entropies = state.entropy * LN2, log_z - (state.fields * m).sum(axis=1), log_z - 4 / 1.2**2
        return np.column_stack([*entropies, (1 - m.mean(axis=1)) / 1.2**3, m, m**2])

    found = disorder_average(SpinGlass(C4, sigma=1.2), observable, points=32)
    magnetisation = [0.706181, 0.576186, 0.576186, 0.706181]
    assert found.mean == pytest.approx([0.5212127] * 3 + [0.207649] + 2 * magnetisation, abs=1e-6)
    assert 0 < found.error.max() < 1e-4


def test_a_stronger_check_raises_the_magnetisation_at_the_slope_of_the_second_inequality():
    def means(t):
        both = disorder_average(
            three_spins(t), lambda s: np.column_stack([s.average(0), s.entropy]), points=20
        )
        return both.mean * [1, LN2]

    assert [means(t)[0] for t in (0, 0.5, 1)] == pytest.approx([0.350113, 0.369247, 0.380499], abs=3e-6)
    assert (means(1.002) - means(0.998)) / 0.004 == pytest.approx([0.017891, -0.218769], abs=3e-5)
    sides = second_inequality(three_spins(1), [0], [0, 1, 2], points=20)
    assert [sides.left.mean, sides.right.mean] == pytest.approx([0.017891] * 2, abs=1e-5)
    check = first_inequality(three_spins(1), [0, 1, 2], points=20).left.mean
    assert -(1 - check) / 2 == pytest.approx(-0.218769, abs=1e-5)


def test_the_hamming_code_on_the_bsc_and_the_bec():
    def observable(state):
        m = state.magnetisation
        errors = (1 - np.sign(m)) / 2, (1 - np.abs(m)) / 2
        return np.column_stack([state.entropy, *(each.mean(axis=1) for each in (*errors, m, m**2))])

    flips = disorder_average(SpinGlass(HAMMING, channel="bsc", p=0.1), observable, points=2)
    assert flips.mean == pytest.approx([0.83348485, 0.06688, 0.06688, 0.77265787, 0.77265787], abs=1e-8)
    for p in 0, 0.3, 1:
        erasures = disorder_average(SpinGlass(HAMMING, channel="bec", p=p), observable, points=2)
        terms = [a * p**e * (1 - p) ** (7 - e) for e, a in enumerate([0, 0, 0, 7, 35, 42, 21, 4])]
        assert erasures.mean[0] == pytest.approx(sum(terms))


@given(st.integers(0, 10**6), st.sampled_from(["bsc", "bec"]), st.integers(1, 3))
def test_the_identities_are_exact_on_any_code_and_sets(seed, channel, count):
    rng = np.random.default_rng(seed)
    glass = SpinGlass(rng.random((3, 7)) < 0.5, channel=channel, p=rng.uniform(0.05, 0.45, 7))
    sets = [np.flatnonzero(rng.random(7) < 0.4) for _ in range(count)]
    for sides in (
        nishimori_identity(glass, *sets, points=2),
        first_inequality(glass, sets[0], points=2),
        second_inequality(glass, sets[0], sets[-1], points=2),
    ):
        assert sides.left.mean == pytest.approx(sides.right.mean, abs=1e-12)
        assert sides.left.mean > -1e-12


def test_the_identities_hold_over_random_graphs_with_soft_checks():
    def glass(seed):
        return SpinGlass(regular(16, seed), t=1.5, sigma=1)

    sides = nishimori_identity(glass, [0, 1], [1, 2], graphs=12, samples=400)
    assert agrees(sides.difference, 0) and sides.difference.error < 0.05 * sides.left.mean


def test_standard_errors_match_the_spread_of_the_means(monkeypatch):
    monkeypatch.setattr(SpinGlass, "batch", 7)
    glass = SpinGlass(C4, sigma=2)
    found = disorder_average(glass, lambda state: state.fields, samples=1000)
    assert found.error == pytest.approx([0.5 / math.sqrt(1000)] * 4, rel=0.1) and agrees(found, 0.25)


@pytest.mark.slow
def test_bp_breaks_the_identities_and_map_wins_the_squared_error():
    code = tanner.LDPCCode(HAMMING)
    decoder = tanner.Decoder(code, schedule="flooding", early_stop=False)

    def observable(state):
        both = state.magnetisation, np.tanh(decoder.decode(2 * state.fields, soft=True).llr / 2)
        return np.column_stack([f.mean(axis=1) for m in both for f in (1 - m**2, (1 - m) ** 2)])

    found = disorder_average(SpinGlass(code, sigma=0.7), observable, samples=40_000)
    assert agrees(found[:2], 0.0601) and found.mean[3] > max(found.mean[1:3]) + 0.005


def test_the_entropy_and_the_bit_error_rate_vanish_together():
    def observable(state):
        m = state.magnetisation
        return np.column_stack([state.entropy / 7, ((1 - np.abs(m)) / 2).mean(axis=1), 1 - m.mean(axis=1)])

    entropy, pe, mmse = disorder_average(SpinGlass(HAMMING, sigma=1), observable, samples=40_000).mean
    assert 2 * pe < mmse < 4 * pe * (1 - pe)
    assert [entropy, -pe * math.log2(pe) - (1 - pe) * math.log2(1 - pe)] == pytest.approx(
        [0.139, 0.471], abs=0.01
    )


def test_the_magnetisation_rises_as_the_hamming_checks_return():
    found = check_erasing(SpinGlass(HAMMING, sigma=1), bit=3, samples=100_000)
    assert agrees(found.magnetisation, 1 - np.array([0.4496, 0.391, 0.350, 0.292]))
    assert found.is_tree.tolist() == [True, True, False, False] and found.depths.tolist() == [0, 1, 1, 1]


def test_check_erasing_ends_at_the_whole_glass_with_mixed_checks():
    glass = SpinGlass(regular(16), t=[1, np.inf, 0, 2, 0.5, np.inf, 3, 1], sigma=0.9)
    found = check_erasing(glass, bit=5, samples=50)
    whole = disorder_average(glass, lambda state: state.average(5), samples=50)
    assert found.checks[-1] == 7 and found.magnetisation.mean[-1] == pytest.approx(whole.mean)


@pytest.mark.slow
def test_bp_is_map_on_a_neighbourhood_that_is_a_tree():
    code = regular(6000)
    llr = 2 + 2 * np.random.default_rng(1).standard_normal((3, code.n))
    near = next(near for bit in range(code.n) if (near := neighbourhood(code, bit, 2)).is_tree)
    bp = tanner.Decoder(code, schedule="flooding", iterations=2).decode(llr, soft=True)
    assert (len(near.checks), len(near.bits)) == (33, 166)
    exact = tanner.posterior(near.code, llr[:, near.bits])
    assert exact.llr[:, 0] == pytest.approx(bp.llr[:, near.bits[0]], abs=1e-4)


def test_trees_are_counted_bit_by_bit():
    code = regular(600)
    for depth in 0, 1, 2, 1000:
        expected = np.mean([neighbourhood(code, bit, min(depth, 3)).is_tree for bit in range(code.n)])
        assert tree_fraction(code, depth) == pytest.approx(expected)


@pytest.mark.slow
def test_loops_thin_out_as_one_over_n():
    short, long = (1 - tree_fraction(regular(n), 2) for n in (30_000, 120_000))
    assert math.log(1 - short) / math.log(1 - long) == pytest.approx(4, rel=0.25)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: SpinGlass(C4, t=-1), "t must be from 0"),
        (lambda: SpinGlass(C4, t=[1, 2, 3]), "each of the 2 checks"),
        (lambda: SpinGlass(C4, p=0.1), "as sigma"),
        (lambda: SpinGlass(C4, channel="bsc", p=0.6), "p must be from 0 to 0.5"),
        (lambda: SpinGlass(C4).sample(1), "give the spin glass its sigma"),
        (lambda: SpinGlass(C4, t=1).gibbs([1] * 4), "couplings must have 2 values"),
        (lambda: SpinGlass(C4).gibbs([1] * 4).average([4]), "positions run from 0 to 3"),
        (lambda: SpinGlass(C4).gibbs([1] * 4).energy([0, 1, 0, 1]), "1 or -1"),
        (lambda: first_inequality(SpinGlass(HAMMING, sigma=1), [0], points=32), "fewer points"),
        (lambda: first_inequality(SpinGlass(C4, sigma=1), [0], graphs=5), "from a seed"),
        (lambda: disorder_average(SpinGlass(C4, sigma=1), lambda state: 1), "a row for each"),
        (lambda: check_erasing(SpinGlass(regular(600), sigma=1), 0), "past exact decoding"),
        (lambda: neighbourhood(C4, 4, 1), "bit must be at most 3"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(tanner.InputError, match=cause):
        call()

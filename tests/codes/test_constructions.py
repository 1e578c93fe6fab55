import itertools
import json

import numpy as np
import pytest
import scipy.sparse
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

import tanner
from tanner.codes import cycles
from tanner.codes.constructions import construct, node_degrees
from tanner.codes.ensembles import CoupledEnsemble, ProtographEnsemble, TurboEnsemble

# Richardson, Shokrollahi and Urbanke (2001): rate 1/2, largest degree 8.
IRREGULAR = "lambda=2:0.30013+3:0.28395+8:0.41592,rho=6:0.22919+7:0.77081"
pytestmark = pytest.mark.filterwarnings("ignore::tanner.InputWarning")
AR4JA = "protograph:base=00102/11013/12021,punctured=4"
SPECS = {
    "regular:dv=3,dc=6,n=96": "7cf97f11c2ff3da8",
    f"irregular:{IRREGULAR},n=400": "6f2cbc0454736484",
    f"peg:{IRREGULAR},n=400": "e04629ad9944ea92",
    f"{AR4JA},z=64": "e2e171b81fa69627",
    "coupled:dv=3,dc=6,L=4,z=32": "1ff9d9d5c087e6fc",
    "coupled:dv=3,dc=6,L=4,w=3,z=32": "30505f44b1beb2d2",
}
seeds = st.integers(0, 2**32 - 1)


def has_four_cycles(h):
    return scipy.sparse.triu(h @ h.T, 1).max() > 1


def edges_between_classes(h, z):
    """For each row, its edges to each class of z columns, and likewise for each column."""
    dense = h.toarray()
    return dense.reshape(len(dense), -1, z).sum(2), dense.reshape(-1, z, dense.shape[1]).sum(1)


@pytest.mark.parametrize(("spec", "fingerprint"), SPECS.items())
def test_a_spec_gives_the_same_code_for_ever_and_another_seed_another(spec, fingerprint):
    code = tanner.code(f"{spec},seed=1")
    assert code.fingerprint == fingerprint
    assert tanner.code(code.name).fingerprint == code.fingerprint
    assert tanner.code(f"{spec},seed=2").fingerprint != code.fingerprint


@pytest.mark.slow
@pytest.mark.parametrize("spec", SPECS)
def test_constructed_codes_correct_noise(spec):
    code, rng = tanner.code(spec), np.random.default_rng(0)
    messages = rng.integers(2, size=(20, code.k))
    llr = 8 * (1.0 - 2.0 * code.encode(messages) + rng.normal(0, 0.5, (20, code.n)))
    assert np.array_equal(tanner.Decoder(code).decode(llr).message, messages)


@given(st.integers(1, 5), st.integers(1, 6), st.integers(2, 30), seeds)
def test_regular_degrees_are_exact(dv, more, size, seed):
    dc = dv + more
    h = tanner.code(f"regular:dv={dv},dc={dc},n={dc * size},seed={seed}").parity_check
    assert (set(h.sum(0)), set(h.sum(1))) == ({dv}, {dc})


@pytest.mark.parametrize("degrees", ["dv=3,dc=6,n=96", "dv=4,dc=32,n=4000", "dv=2,dc=4,n=60"])
def test_regular_has_four_cycles_only_on_request(degrees):
    assert not has_four_cycles(tanner.code(f"regular:{degrees}").parity_check)
    plain = tanner.code(f"regular:{degrees},girth=4")
    assert has_four_cycles(plain.parity_check)
    assert tanner.code(plain.name).fingerprint == plain.fingerprint


@given(
    st.dictionaries(st.integers(1, 9), st.integers(1, 9), min_size=1),
    st.integers(100, 3000),
    st.integers(10, 20),
)
def test_degrees_follow_the_fractions(weights, n, dc):
    ensemble = tanner.Ensemble(
        {d: w / sum(weights.values()) for d, w in weights.items()}, {dc: 0.5, dc + 1: 0.5}
    )
    assume(n * (1 - ensemble.rate) > 12)
    columns, rows = node_degrees(ensemble, n)
    assert (len(columns), len(rows), rows.sum()) == (n, round(n * (1 - ensemble.rate)), columns.sum())
    for degree, share in ensemble.variable_nodes.items():
        assert abs(np.count_nonzero(columns == degree) - share * n) <= 1
    assert np.ptp(rows) <= 1


def test_irregular_has_exact_degrees_and_no_short_cycles():
    h = tanner.code(f"irregular:{IRREGULAR},n=2000").parity_check
    columns, rows = node_degrees(tanner.ensemble(f"irregular:{IRREGULAR}"), 2000)
    assert np.array_equal(h.sum(0), columns)
    assert np.array_equal(h.sum(1), rows)
    assert not has_four_cycles(h)
    plain = tanner.code(f"irregular:{IRREGULAR},n=2000,girth=4").parity_check
    assert cycles.girth(plain[:, columns == 2]) < 16 <= cycles.girth(h[:, columns == 2])


@pytest.mark.parametrize("family", ["irregular", "peg"])
def test_a_file_and_python_give_the_code_of_the_typed_fractions(family, tmp_path):
    path = tmp_path / "my design.json"
    path.write_text(json.dumps({"lambda": {"2": 0.3, "3": 0.7}, "rho": {"6": 1}}))
    method = "peg" if family == "peg" else "random"
    codes = [
        tanner.code(f"{family}:file={path},n=300"),
        tanner.code(f"{family}:lambda=2:0.3+3:0.7,rho=6,n=300"),
        tanner.code(f"{family}:lambda=2:0.3,3:0.7,rho=6,n=300"),
        tanner.code(f"{family}:lambda=0.3x+0.7x^2,rho=x^5,n=300"),
        construct(tanner.Ensemble({2: 0.3, 3: 0.7}, {6: 1}), 300, method=method),
    ]
    assert len({code.fingerprint for code in codes}) == 1


def test_too_many_bits_of_degree_two_are_pointed_out():
    with pytest.warns(tanner.InputWarning, match="error floor"):
        tanner.code("peg:lambda=2:0.5+3:0.5,rho=12,n=500")


@pytest.mark.parametrize("seed", range(3))
def test_peg_joins_each_column_to_rows_as_far_apart_as_any(seed):
    """Of a column's rows, some order has each as far from the earlier ones as a row can be."""
    h = tanner.code(f"peg:lambda=2:0.2+3:0.5+4:0.3,rho=6,n=60,seed={seed}").parity_check.toarray()
    order = np.argsort(h.sum(0), kind="stable")
    for done, column in enumerate(order):
        earlier = h[:, order[:done]]
        distance = shortest_path(earlier @ earlier.T, unweighted=True)
        assert any(
            all((near := distance[list(rows[:i])].min(0))[rows[i]] == near.max() for i in range(1, len(rows)))
            for rows in itertools.permutations(np.flatnonzero(h[:, column]))
        )


def test_peg_reaches_the_published_girth():
    """Hu, Eleftheriou and Arnold's (1008, 504) code has girth 8, and rows of nearly equal degree."""
    facts = tanner.code("peg:dv=3,dc=6,n=1008").describe()
    assert (facts["k"], facts["girth"], facts["column_degrees"]) == (504, 8, {3: 1008})
    assert facts["row_degrees"][6] > 440


def test_peg_leaves_no_cycle_among_bits_of_degree_two_if_checks_outnumber_them():
    h = tanner.code("peg:lambda=2:0.25+3:0.35+8:0.4,rho=7,n=1000").parity_check
    assert cycles.girth(h[:, h.sum(0) == 2]) is None


@given(
    st.lists(st.lists(st.integers(0, 3), min_size=4, max_size=4), min_size=1, max_size=3),
    st.sampled_from([(256, None), (256, 256), (251, None), (240, 1), (240, 20)]),
    seeds,
)
def test_a_lift_covers_its_protograph_without_four_cycles(base, sizes, seed):
    base, (z, circulant) = np.array(base), sizes
    assume(base.any(0).all() and base.any(1).all())
    code = construct(
        ProtographEnsemble(base, [1] if len(base) > 1 else []), z=z, circulant=circulant, seed=seed
    )
    by_row, by_column = edges_between_classes(code.parity_check, z)
    assert np.array_equal(by_row, base.repeat(z, 0))
    assert np.array_equal(by_column, base.repeat(z, 1))
    assert not has_four_cycles(code.parity_check)
    assert list(code.punctured) == list(range(z, 2 * z if len(base) > 1 else z))
    assert np.array_equal(code.protograph.base.toarray(), base)
    if circulant not in (None, 1):
        assert code.lifting.z % circulant == 0


@pytest.mark.parametrize(("z", "girth"), [(7, 6), (24, 8), (400, 10)])
def test_shifts_reach_a_girth_near_the_least_size_that_allows_it(z, girth):
    """For a 3 by 6 base of ones, no z below 7, 18 and 91 gives these."""
    code = tanner.code(f"protograph:base=111111/111111/111111,z={z},girth={girth}")
    assert (code.lifting.z, cycles.girth(code.parity_check)) == (z, girth)


def test_parallel_edges_do_not_leave_the_light_codewords_of_commuting_circulants():
    def swapped_halves_meet_checks(spec):
        h = tanner.code(spec).parity_check.toarray()
        return not (h @ np.concatenate([h[:, 240], h[:, 0]]) % 2).any()

    assert swapped_halves_meet_checks("protograph:base=33,n=480,circulant=240")
    assert not swapped_halves_meet_checks("protograph:base=33,n=480")


def test_punctured_columns_may_be_listed_with_commas():
    code = tanner.code("protograph:base=11110/01111/10111,punctured=2,3,z=20")
    assert list(code.punctured) == list(range(40, 80))


def test_a_chain_is_a_band():
    code = tanner.code("coupled:dv=3,dc=6,L=2,n=300")
    band = [[column // 2 <= row <= column // 2 + 2 for column in range(10)] for row in range(7)]
    assert np.array_equal(edges_between_classes(code.parity_check, 30)[0], np.repeat(band, 30, 0))
    assert 90 <= code.k <= 92


@pytest.mark.parametrize(("dv", "dc", "w"), [(3, 6, 3), (4, 6, 2), (3, 9, 4)])
def test_a_random_chain_has_its_ensembles_rate_and_reach(dv, dc, w):
    chain = CoupledEnsemble(dv, dc, 5, w)
    code = construct(chain, z=200)
    h = code.parity_check
    assert (set(h.sum(0)), h.sum(1).max(), has_four_cycles(h)) == ({dv}, dc, False)
    assert 1 - h.shape[0] / code.n == pytest.approx(chain.rate, abs=0.003)
    position, starts = h.indices // (code.n // 11), h.indptr[:-1]
    assert (np.maximum.reduceat(position, starts) - np.minimum.reduceat(position, starts)).max() == w - 1


@pytest.mark.slow
@pytest.mark.parametrize("spread", ["", ",w=3"])
def test_a_chain_decodes_past_the_threshold_of_its_uncoupled_code(spread):
    """On the erasure channel, BP stops at 0.4294 for (3,6), and at 0.488 for its chain."""

    def errors(spec):
        decoder = tanner.Decoder(tanner.code(spec), iterations=400)
        return tanner.simulate(decoder, channel="bec", p=[0.455], frames=16, jobs=1)[0].frame_errors

    assert errors(f"coupled:dv=3,dc=6,L=8,n=34000{spread}") == 0
    assert errors("regular:dv=3,dc=6,n=34000") == 16


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("regular:dv=3,dc=6,n=97", "multiple of 2 .* 98"),
        ("regular:dv=6,dc=3,n=96", "dv < dc"),
        ("regular:dv=3,dc=6,n=96,girth=8", "peg"),
        ("regular:dv=100,dc=2000,n=12000", "too dense"),
        ("regular:dv=3,dc=6,n=1e9", "limit"),
        ("regular:dv=3,dc=6,n=96,seed=-1", "seed must be at least 0"),
        ("irregular:n=100", "either file"),
        ("irregular:lambda=3,n=100", "both lambda and rho"),
        ("irregular:file=absent.json,n=100", "absent.json: No such file"),
        ("irregular:lambda=2:0.5+30:0.5,rho=8,n=40", "too short"),
        ("irregular:lambda=2:0.5+3:0.2,rho=8,n=400", "sum to 0.7"),
        ("peg:dv=3,n=100", "in one way"),
        ("peg:dv=3,dc=6,rho=6,n=100", "in one way"),
        ("peg:dv=3,dc=6,n=1e6", "peg's limit"),
        (AR4JA, "either n"),
        (f"{AR4JA},n=1001", "multiple of 4 .* 1004"),
        (f"{AR4JA},z=2", "at least 3"),
        (f"{AR4JA},z=4", "without 4-cycles"),
        (f"{AR4JA},z=64,circulant=5", "must divide"),
        (f"{AR4JA},z=64,circulant=32", "separate parallel edges"),
        (f"{AR4JA},z=64,circulant=64,girth=8", "without 6-cycles"),
        (f"{AR4JA},z=1e6", "limit"),
        (f"{AR4JA},z=64,girth=7", "girth must be"),
        ("coupled:dv=3,dc=6,L=4,n=1000", "multiple of 18"),
        ("coupled:dv=3,dc=6,L=4,w=2,z=64,circulant=8", "no circulants"),
        ("coupled:dv=3,dc=6,L=200,w=2,z=1e6", "limit"),
    ],
)
def test_bad_settings_name_the_cause(spec, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.code(spec)


@pytest.mark.parametrize(
    ("ensemble", "arguments", "cause"),
    [
        (TurboEnsemble(), {"n": 100}, "LDPC ensemble"),
        ("regular:dv=3,dc=6", {"n": 100}, "tanner.ensemble"),
        (tanner.Ensemble.regular(3, 6), {"z": 100}, "take n"),
        (tanner.Ensemble.regular(3, 6), {"n": 100, "method": "best"}, "random, peg"),
        (tanner.Ensemble.regular(3, 6), {"n": 100, "method": "peg", "girth": 8}, "no girth"),
        (CoupledEnsemble(3, 6, 4), {"z": 100, "method": "peg"}, "degree fractions"),
    ],
)
def test_bad_arguments_name_the_cause(ensemble, arguments, cause):
    with pytest.raises(tanner.InputError, match=cause):
        construct(ensemble, **arguments)


@pytest.mark.slow
def test_a_saved_design_becomes_a_code_that_works_near_its_threshold(cli, tmp_path):
    path = tmp_path / "design.json"
    cli("design", "--rate", 0.8, "--max-degree", 6, "--low-floor", "--out", path)
    code = tanner.code(f"peg:file={path},n=4000")
    h, threshold = code.parity_check, tanner.threshold(tanner.ensemble(path)).bp_ebn0
    assert (code.n, code.k, has_four_cycles(h)) == (4000, 3200, False)
    assert (cycles.girth(h[:, h.sum(0) == 2]) or np.inf) > 100
    below, above = tanner.simulate(code, ebn0=[threshold - 0.3, threshold + 0.7], frames=200, jobs=1)
    assert below.fer > 0.9
    assert above.fer < 0.03

import itertools

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from reference_bp import HAMMING, codewords

import tanner
from tanner.codes.circulants import lift

matrices = arrays(
    np.int8, st.tuples(st.integers(1, 7), st.integers(8, 10)), elements=st.integers(0, 1), fill=st.nothing()
)


def all_messages(code):
    return np.array(list(itertools.product((0, 1), repeat=code.k)))


@given(matrices)
def test_any_matrix_encodes_onto_all_of_its_codewords(h):
    code = tanner.LDPCCode(h)
    words = code.encode(all_messages(code))
    assert sorted(words.tolist()) == codewords(h).tolist()
    np.testing.assert_array_equal(words[:, code.message_positions], all_messages(code))


@given(matrices, st.sets(st.integers(0, 7), max_size=1))
def test_known_columns_are_zero_and_not_sent(h, known):
    expected = [np.delete(word, list(known)).tolist() for word in codewords(h) if not word[list(known)].any()]
    if len(expected) > 1:
        code = tanner.LDPCCode(h, known=list(known))
        assert sorted(code.encode(all_messages(code)).tolist()) == expected


@given(matrices)
def test_short_cycles(h):
    h = h * (np.arange(h.size).reshape(h.shape) % 3 > 0)
    facts, shared = tanner.LDPCCode(h).describe(), np.triu(h.astype(int) @ h.T, 1)
    assert facts["four_cycles"] == (shared * (shared - 1) // 2).sum()
    graph, lengths = scipy.sparse.block_array([[None, h], [h.T, None]]).toarray(), []
    for row, column in np.argwhere(np.triu(graph)):
        cut = graph.copy()
        cut[row, column] = cut[column, row] = 0
        lengths.append(scipy.sparse.csgraph.shortest_path(cut, indices=row)[column] + 1)
    assert (facts["girth"] or np.inf) == min(lengths, default=np.inf)


def test_k_comes_from_the_rank():
    code = tanner.LDPCCode([*HAMMING, [0, 1, 1, 0, 1, 1, 0]])
    assert (code.k, code.rate) == (4, 4 / 7)


def test_the_message_need_not_be_at_the_front():
    code = tanner.LDPCCode([[1, 1, 0, 0], [0, 0, 1, 1]])
    assert code.message_positions.tolist() == [0, 2]
    out = tanner.Decoder(code).decode(1 - 2.0 * code.encode(all_messages(code)))
    np.testing.assert_array_equal(out.message, all_messages(code))


@pytest.mark.parametrize("spec", ["regular:dv=3,dc=6,n=30000", "regular:dv=4,dc=8,n=3000"])
def test_a_long_random_code_encodes(spec):
    code = tanner.code(spec)
    messages = np.random.default_rng(0).integers(0, 2, (70, code.k))
    words = code.encode(messages)
    assert not (code.parity_check @ words.T % 2).any()
    np.testing.assert_array_equal(words[:, code.message_positions], messages)


def test_circulants_are_found_in_an_expanded_matrix():
    rows, columns, shifts = np.array([[0, 0, 0, 1, 1], [0, 0, 2, 1, 3], [1, 5, 0, 7, 2]])
    code = tanner.LDPCCode(lift(rows, columns, shifts, 12, (2, 4)).toarray())
    assert (code.lifting.z, code.lifting.shifts.tolist()) == (12, shifts.tolist())
    assert code.protograph.base.toarray().tolist() == [[2, 0, 1, 0], [0, 1, 0, 1]]
    assert tanner.code("dvbs2:n=16200,rate=1/2").lifting.z == 360
    assert tanner.code("regular:dv=3,dc=6,n=96").lifting is None


def test_a_code_keeps_its_own_copy_of_the_matrix():
    h = scipy.sparse.csr_array(HAMMING)
    code = tanner.LDPCCode(h)
    h.data[:] = 0
    np.testing.assert_array_equal(code.parity_check.toarray(), HAMMING)


@pytest.mark.parametrize(
    ("h", "keywords", "cause"),
    [
        ([[1, 2]], {}, "row 0, column 1"),
        ([[1, np.nan]], {}, "zeros and ones"),
        ([1, 1], {}, "rows and columns"),
        (scipy.sparse.coo_array((1, 10**9)), {}, "past the limit"),
        (np.eye(3), {}, "carries no message"),
        (HAMMING, {"punctured": [7]}, "from 0 to 6"),
        (HAMMING, {"punctured": [1, 1]}, "more than once"),
        (HAMMING, {"message_positions": [0, 1, 3, 4]}, "determine all the others"),
    ],
)
def test_bad_codes(h, keywords, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.LDPCCode(h, **keywords).encode([0] * 4)

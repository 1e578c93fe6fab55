import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner.codes.harq import retransmit

FAMILIES = ["nr:k=200,bg=2", "lte:k=200"]


@given(
    st.sampled_from(FAMILIES),
    st.lists(st.tuples(st.integers(1, 1500), st.integers(0, 3)), min_size=1, max_size=4),
)
def test_llrs_add_up_on_the_mother_code(family, sendings):
    rng = np.random.default_rng(0)
    codes = [tanner.code(f"{family},n={n},rv={rv}") for n, rv in sendings]
    pairs = [(code, rng.normal(size=(2, 3, code.n))) for code in codes]
    buffer = tanner.combine(*pairs)
    expected = np.zeros_like(buffer.mother_llr)
    for code, llr in pairs:
        for bit, position in enumerate(code.transmitted):
            expected[..., position] += llr[..., bit]
    expected[..., codes[0].known] = np.inf
    assert np.allclose(buffer.mother_llr, expected)
    assert np.allclose(tanner.combine(tanner.combine(pairs[0]), *pairs[1:]).mother_llr, expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_two_transmissions_decode_where_neither_does_alone(family):
    rng = np.random.default_rng(1)
    messages = rng.integers(2, size=(8, 200))
    codes = [tanner.code(f"{family},n=280,rv={rv}") for rv in (0, 2)]
    pairs = [
        (c, 2 * (1.0 - 2.0 * c.encode(messages) + rng.normal(0, 0.85, (8, 280))) / 0.85**2) for c in codes
    ]

    def is_right(code, llr):
        return (tanner.Decoder(code).decode(llr).message == messages).all(1)

    assert not is_right(*pairs[0]).any()
    assert not is_right(*pairs[1]).any()
    assert is_right(*tanner.combine(*pairs)).all()
    assert is_right(retransmit(*codes), np.hstack([llr for _, llr in pairs])).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_spec_with_several_versions_sends_them_in_turn(family):
    message = np.random.default_rng(2).integers(2, size=200)
    both = tanner.code(f"{family},n=300,rv=0+2+0")
    parts = [tanner.code(f"{family},n=300,rv={rv}").encode(message) for rv in (0, 2, 0)]
    assert np.array_equal(both.encode(message), np.concatenate(parts))
    assert both.rate == 200 / 900
    assert tanner.code(both.name).fingerprint == tanner.code(f"{family},rv=0,2,0,n=300").fingerprint


def test_any_code_can_be_sent_twice_and_small_integers_do_not_wrap():
    code, llr = tanner.LDPCCode([[1, 1, 0], [0, 1, 1]], punctured=[1]), np.array([100, -100], np.int8)
    buffer = tanner.combine((code, llr), (code, llr))
    assert list(buffer.mother_llr) == [200, 0, -200]
    assert buffer.code is tanner.combine((code, llr), (code, llr)).code
    assert tanner.combine((code, np.empty((0, 2)))).llr.shape == (0, 2)


def test_bad_transmissions_name_the_cause():
    code, ones = tanner.code("nr:k=1000,n=1200"), np.ones(1200)
    for transmissions, cause in [
        ([], "at least one"),
        ([code, ones], "as a pair"),
        ([(ones, code)], "expected a code"),
        ([(code, ones[1:])], "1200 values"),
        ([(code, ones), (code, [ones, ones])], "same frames"),
        ([(code, ones * np.nan)], "NaN"),
        ([(code, ones * np.inf), (code, ones * -np.inf)], "both 0 and 1"),
        ([(code, ones), (tanner.code("nr:k=1000,n=2400"), np.ones(2400))], "same k and bg"),
        ([(code, ones), (tanner.code("nr:k=1001,n=1200"), ones)], "different mother codes"),
        ([(code, ones), (tanner.code("lte:k=1008,n=1200"), ones)], "different mother codes"),
    ]:
        with pytest.raises(tanner.InputError, match=cause):
            tanner.combine(*transmissions)

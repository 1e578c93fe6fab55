import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner.codes.interleavers import qpp_interleaver, random_interleaver, s_random_interleaver


@st.composite
def codes(draw):
    memory = draw(st.integers(1, 4))
    feedback = draw(st.integers(2**memory + 1, 2 ** (memory + 1) - 1))
    polynomials = st.integers(1, 2 ** (memory + 1) - 1).filter(lambda each: each != feedback)
    order = draw(st.permutations(range(draw(st.integers(4, 30)))))
    forward = draw(st.lists(polynomials, min_size=1, max_size=3))
    return tanner.TurboCode(order, feedback, forward, terminated=draw(st.booleans()))


@given(codes(), st.integers(0, 100))
def test_codewords_are_paths_of_the_trellis_and_obey_its_polynomials(code, seed):
    message, trellis = np.random.default_rng(seed).integers(0, 2, code.k), code.trellis
    word = code.encode(message)
    for read, bits in zip([message, message[code.interleaver]], word[code.trellis_positions], strict=True):
        assert np.array_equal(bits[: code.k, 0], read)
        state = 0
        for step in bits:
            assert np.array_equal(trellis.outputs[state, step[0]], step)
            state = trellis.next_state[state, step[0]]
        assert state == 0 or not code.terminated
        feedback, *forward = (
            [*map(int, f"{p:0{trellis.memory + 1}b}")] for p in (trellis.feedback, *trellis.forward)
        )
        for parity, taps in zip(bits.T[1:], forward, strict=True):
            difference = np.convolve(parity, feedback) - np.convolve(bits[:, 0], taps)
            assert not (difference[: len(bits)] % 2).any()


def test_a_batch_encodes_like_its_frames():
    code = tanner.code("turbo:k=50,rate=1/2")
    messages = np.random.default_rng(0).integers(0, 2, (2, 70, 50))
    assert np.array_equal(code.encode(messages)[1, 69], code.encode(messages[1, 69]))
    assert np.array_equal(pickle.loads(pickle.dumps(code)).encode(messages), code.encode(messages))


def test_rate_one_half_alternates_the_parity_bits_and_keeps_the_tails():
    code = tanner.code("turbo:k=5,rate=1/2")
    assert code.transmitted.tolist() == [0, 1, 3, 5, 6, 7, 9, 11, 12, 13, *range(15, 27)]
    assert code.fingerprint == tanner.code("turbo:k=5,puncture=11/10/01").fingerprint


@pytest.mark.parametrize(
    ("rate", "n"), [("1/3", 360), ("2/5", 300), ("2/3", 180), ("0.75", 160), ("5/6", 144)]
)
def test_rates_are_met_and_shared_by_the_encoders(rate, n):
    code = tanner.code(f"turbo:k=120,rate={rate},terminated=false")
    assert np.bincount(code.transmitted % 3).tolist() == [120, (n - 120) // 2, (n - 120) // 2]


def test_repeats_add_on_the_mother_codeword():
    code = tanner.code("turbo:k=4,terminated=false").sending([3, 0, 3])
    assert code.mother_llr([[1, 2, 4]]).tolist() == [[2, 0, 0, 5] + [0] * 8]
    assert (code.describe()["punctured"], code.describe()["repeated"]) == (10, 1)


def test_a_name_is_a_spec_and_a_fingerprint_follows_every_setting():
    settings = [
        "",
        "seed=1",
        "feedback=17",
        "forward=15/17",
        "terminated=0",
        "rate=1/2",
        "spread=3",
        "f1=3,f2=10",
    ]
    built = [tanner.code(f"turbo:k=40,{each}") for each in settings]
    assert len({code.fingerprint for code in built}) == len(settings)
    assert [tanner.code(code.name).fingerprint for code in built] == [code.fingerprint for code in built]
    assert built[-1].fingerprint == tanner.code("lte:k=40").fingerprint


def test_info_writes_polynomials_in_d(cli):
    out = cli("info", "lte:k=40").out
    assert "13 (1 + D^2 + D^3)" in out
    assert "15 (1 + D + D^3)" in out


@pytest.mark.parametrize(("k", "spread"), [(4, 1), (19, 3), (200, 10), (1000, 22), (100_000, 223)])
def test_s_random_reaches_its_default_spread(k, spread):
    order = s_random_interleaver(k, seed=k)
    assert np.array_equal(np.sort(order), np.arange(k))
    assert min(abs(order[gap:] - order[:-gap]).min() for gap in range(1, spread + 1)) > spread


def test_qpp_does_not_overflow():
    assert (
        qpp_interleaver(100_000, 99_999, 99_990)[54_321] == (99_999 * 54_321 + 99_990 * 54_321**2) % 100_000
    )


def test_a_seed_gives_the_same_interleaver_for_ever():
    assert random_interleaver(8, 1).tolist() == [2, 4, 7, 5, 0, 6, 3, 1]
    assert s_random_interleaver(12, 2, 1).tolist() == [9, 2, 5, 8, 0, 4, 7, 10, 3, 6, 11, 1]


@pytest.mark.parametrize(
    "text",
    [
        "2 0 3 1",
        "2.0e+00\n0.0\n3.0\n1.0",
        "3,1,4,2\r\n",
        "\ufeff# a comment\n2\n0\n3\n1\n",
        "1\n\n4\n\n2 0 3 1\n",
    ],
)
def test_interleaver_files(tmp_path, text):
    (tmp_path / "p.txt").write_bytes(text.encode())
    assert tanner.code(f"turbo:interleaver={tmp_path / 'p.txt'}").interleaver.tolist() == [2, 0, 3, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 2 2", "2 more than once"),
        ("0 1 2 9", "holds 9"),
        ("0 1\n2 x", "line 2"),
        ("0 1 2 3 4", "but k is 4"),
    ],
)
def test_bad_interleaver_files(tmp_path, text, message):
    (tmp_path / "p.txt").write_text(text)
    with pytest.raises(tanner.InputError, match=message):
        tanner.code(f"turbo:k=4,interleaver={tmp_path / 'p.txt'}")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("seed=1", "give k"),
        ("k=3", "at least 4"),
        ("k=100001", "at most 100,000"),
        ("k=40,feedback=18", "octal"),
        ("k=40,feedback=10", "feeds nothing back"),
        ("k=40,feedback=45", "32 states"),
        ("k=40,feedback=7", "more bits than feedback"),
        ("k=40,forward=13", "repeats the input"),
        ("k=40,f1=2,f2=10", "do not permute"),
        ("k=40,f1=3", "needs f1 and f2"),
        ("k=40,interleaver=random,spread=2", "spread has no effect"),
        ("k=40,interleaver=srandom", "s-random, qpp or a file"),
        ("k=1000,spread=30", "try 22"),
        ("k=40,rate=1/4", "at least 1/3"),
        ("k=40,puncture=11/10", "3 rows"),
        ("k=40,puncture=11/1/01", "one length"),
        ("k=40,puncture=0/0/0,terminated=false", "must send"),
        ("k=40,puncture=1/1/1,rate=1/2", "not both"),
    ],
)
def test_bad_specs(settings, message):
    with pytest.raises(tanner.InputError, match=message):
        tanner.code(f"turbo:{settings}")


@pytest.mark.parametrize(
    ("order", "message"),
    [([1, 2, 3, 4], "counts from 1"), (1024, "list of positions"), ([0, 1, 2, 3.5], "whole")],
)
def test_bad_interleavers(order, message):
    with pytest.raises(tanner.InputError, match=message):
        tanner.TurboCode(order)

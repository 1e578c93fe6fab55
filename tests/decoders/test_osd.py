import concurrent.futures
import itertools
import pickle

import numpy as np
import pytest

import tanner
from tanner.codes import gf2
from tanner.codes.linear import LinearCode
from tanner.decoders.osd import MAX_COLUMNS

pytestmark = pytest.mark.kernels


def regular(n):
    return tanner.code(f"regular:dv=3,dc=6,n={n},seed=1")


def received(code, frames, sigma, seed=0):
    rng = np.random.default_rng(seed)
    sent = code.encode(rng.integers(2, size=(frames, code.k)))
    return (2 * (1 - 2.0 * sent + sigma * rng.standard_normal(sent.shape)) / sigma**2).astype(np.float32)


def plain_osd(generator, beliefs, llr, order):
    """The least cost among the candidates of one ranking, and its word."""
    ranking = np.argsort(-np.abs(beliefs), kind="stable")
    rows = gf2.pack(generator[:, ranking])
    basis = ranking[gf2.row_reduce(rows, len(llr))]
    rows = gf2.unpack(rows, len(llr))[:, np.argsort(ranking)]
    base = np.bitwise_xor.reduce(rows[beliefs[basis] < 0])
    sets = (flips for size in range(order + 1) for flips in itertools.combinations(range(len(rows)), size))
    words = np.array([base ^ np.bitwise_xor.reduce(rows[[*flips]]) for flips in sets])
    costs = (words != (llr < 0)) @ np.abs(llr.astype(float))
    return costs.min(), words[costs.argmin()].tolist()


@pytest.mark.parametrize(("n", "order"), [(200, 0), (200, 1), (72, 2), (36, 3), (24, 4)])
def test_the_search_finds_the_best_of_the_textbook_candidates(n, order):
    code = regular(n)
    llr, generator = received(code, 30, 1.05), LinearCode.of(code).generator()
    bp = tanner.Decoder(code, iterations=3).decode(llr, soft=True)
    out = tanner.Decoder(code, iterations=3, osd=order).decode(llr, soft=True)
    guides = tanner.Decoder(code, iterations=1).decode(llr, soft=True).llr, bp.llr
    assert (~bp.converged).sum() > 10 and out.converged.all()
    for frame, word in enumerate(out.codeword.tolist()):
        best = min(plain_osd(generator, guide[frame], llr[frame], order) for guide in guides)[1]
        assert word == (bp.codeword[frame].tolist() if bp.converged[frame] else best)
    assert np.array_equal(code.encode(out.message), out.codeword)
    assert np.array_equal(out.llr, bp.llr) and np.array_equal(out.iterations, bp.iterations)


CODES = {
    "rate matched": lambda: tanner.LDPCCode(
        regular(16).parity_check, transmitted=[*range(3, 16), 4], known=[1]
    ),
    "turbo": lambda: tanner.TurboCode([3, 0, 4, 1, 5, 2], puncture=[[1, 0], [1, 1], [0, 1]]),
}


@pytest.mark.parametrize("name", ["rate matched", pytest.param("turbo", marks=pytest.mark.slow)])
@pytest.mark.parametrize("hard", [False, True])
def test_the_full_order_is_ml_with_the_same_ties(name, hard):
    code = CODES[name]()
    llr = received(code, 300, 1.6)
    llr = np.sign(llr) * np.float32(1.1) if hard else llr
    failed = llr[~tanner.Decoder(code, iterations=1).decode(llr).converged]
    osd = tanner.Decoder(code, iterations=1, osd=code.k).decode(failed)
    ml = tanner.ExactDecoder(code, "ml").decode(failed)
    assert len(failed) > 50 and np.array_equal(osd.converged, ml.converged)
    assert np.array_equal(osd.message[ml.converged], ml.message[ml.converged])
    assert ml.converged.all() != hard


@pytest.mark.slow
def test_order_zero_is_ml_on_erasures():
    code = regular(200)
    ml, osd, bp = (
        tanner.simulate(decoder, channel="bec", p=0.45, frames=300, jobs=1)[0]
        for decoder in (tanner.ExactDecoder(code, "ml"), tanner.Decoder(code, osd=0), code)
    )
    llr = np.array([tanner.frame(code, index, channel="bec", p=0.48).llr for index in range(60)])
    assert np.array_equal(
        tanner.Decoder(code, osd=0).decode(llr).converged,
        tanner.ExactDecoder(code, "ml").decode(llr).converged,
    )
    assert osd.undetected_errors == 0 and osd.ml_errors == osd.frame_errors / 2
    assert max(ml.fer, osd.fer) < bp.fer / 3


def test_osd_and_its_count_bracket_the_optimum():
    code = regular(48)
    osd, ml = (
        tanner.simulate(decoder, ebn0=1, frames=1500, jobs=1)[0]
        for decoder in (tanner.Decoder(code, osd=1), tanner.ExactDecoder(code, "ml"))
    )
    assert 0.7 * ml.frame_errors < osd.ml_errors <= ml.ml_errors == ml.frame_errors < osd.frame_errors


@pytest.mark.slow
def test_order_two_gains_a_decibel_on_the_ccsds_telecommand_code():
    code = tanner.code("ccsds-tc:n=128")
    bp = tanner.simulate(code, ebn0=4.2, errors=100, jobs=1)[0]
    osd = tanner.simulate(tanner.Decoder(code, osd=2), ebn0=3.2, errors=30, jobs=1)[0]
    assert osd.fer_high < bp.fer_low


def test_threads_can_share_a_decoder_and_it_pickles():
    code = regular(96)
    decoder, llr = tanner.Decoder(code, osd=2), received(code, 400, 1.0).reshape(4, 100, -1)
    expected = decoder.decode(llr).codeword
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert np.array_equal([out.codeword for out in pool.map(decoder.decode, llr)], expected)
    assert np.array_equal(pickle.loads(pickle.dumps(decoder)).decode(llr).codeword, expected)


def test_certain_bits_are_kept_and_a_contradiction_does_not_converge():
    code = regular(48)
    llr = received(code, 40, 1.3)
    llr[:, :10] = np.copysign(np.inf, llr[:, :10])
    out = tanner.Decoder(code, osd=1).decode(llr)
    assert np.array_equal(out.codeword[:, :10], llr[:, :10] < 0)
    assert not tanner.Decoder(code, osd=1).decode([-np.inf] + [np.inf] * 47).converged


@pytest.mark.parametrize(
    ("n", "order", "cause"),
    [(48, -1, "at least 0"), (48, 1.5, "whole"), (2000, 4, "lower order"), (MAX_COLUMNS + 2, 0, "16,384")],
)
def test_orders_and_lengths_past_the_limits_are_refused(n, order, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.Decoder(regular(n), osd=order)

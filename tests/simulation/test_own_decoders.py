"""Decoders that users write."""

import collections
import functools
import sqlite3
import threading
import time
import types

import numpy as np
import pytest

import tanner
from tanner.simulation.own_decoders import fingerprint


class Slicer:
    def __init__(self, code, threshold=0.0):
        self.code, self.threshold = code, threshold

    def decode(self, llr):
        return llr[:, self.code.message_positions] < self.threshold


def returning(code, function):
    return types.SimpleNamespace(code=code, decode=function)


def test_an_own_decoder_gets_the_same_frames(short_code):
    (own,) = tanner.simulate(Slicer(short_code), ebn0=8, errors=50)
    (ours,) = tanner.simulate(tanner.Decoder(short_code, iterations=0), ebn0=8, errors=50)
    assert (own.frames, own.bit_errors, own.failed_frames) == (
        ours.frames,
        ours.bit_errors,
        ours.failed_frames,
    )


def test_its_flags_and_iterations_are_counted(hamming):
    def decode(llr):
        return types.SimpleNamespace(message=llr[:, :4] < 0, converged=True, iterations=[3] * len(llr))

    (point,) = tanner.simulate(returning(hamming, decode), ebn0=0, errors=30)
    assert (point.undetected_errors, point.mean_iterations) == (30, 3)


def test_a_subclass_of_decoder_is_run_through_its_own_decode(hamming):
    class Contrary(tanner.Decoder):
        def decode(self, llr):
            return (llr[:, :4] > 0).astype(int)

    curve = tanner.simulate(Contrary(hamming), ebn0=30, frames=100)
    assert (curve[0].ber, curve.settings["algorithm"]) == (1, "Contrary")


def test_it_may_keep_and_change_its_input(hamming):
    kept = []

    def decode(llr):
        kept.append(llr)
        llr *= -1
        return llr[:, :4] > 0

    assert (
        tanner.simulate(returning(hamming, decode), ebn0=0, frames=300)[0]
        == tanner.simulate(Slicer(hamming), ebn0=0, frames=300)[0]
    )
    assert np.array_equal(-kept[0][0], tanner.frame(hamming, 0, ebn0=0).llr)


def test_it_runs_on_one_thread_and_is_idle_afterwards(hamming):
    threads, busy = set(), []

    def decode(llr):
        threads.add(threading.get_ident())
        busy.append(True)
        time.sleep(0.4 if len(busy) == 3 else 0)
        busy[-1] = False
        return llr[:, :4] > 0

    tanner.simulate(returning(hamming, decode), ebn0=9, errors=1000, max_seconds=0.1)
    assert len(threads) == 1
    assert not any(busy)


@pytest.mark.parametrize(
    ("decode", "cause"),
    [
        (lambda llr: llr < 0, "4 values per frame"),
        (lambda llr: llr[:, :4], "zeros and ones"),
        (lambda llr: llr[0, :4] < 0, "shape"),
        (lambda llr: None, "the decoder's message"),
        (lambda llr: types.SimpleNamespace(message=llr[:, :4] < 0, converged=[True] * 999), "converged"),
    ],
)
def test_a_wrong_result_is_named(hamming, decode, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.simulate(returning(hamming, decode), ebn0=1)


def test_its_exception_reaches_the_caller_with_the_counts_saved(hamming, tmp_path):
    calls = []

    def decode(llr):
        calls.append(len(llr))
        return llr[:, :4] < 1 / (4 - len(calls))

    with pytest.raises(ZeroDivisionError):
        tanner.simulate(returning(hamming, decode), ebn0=1, frames=10**9, out=tmp_path / "r.csv")
    ((point,),) = tanner.read_results(tmp_path / "r.csv")
    assert point.stop_reason == "interrupted"
    assert 0 < point.frames <= sum(calls[:3])


SCRIPT = """
import numpy as np
LIMIT = 5
def clip(llr, least=-5):
    return np.clip(llr, least, LIMIT)
class Mine:
    gain = 1
    def __init__(self):
        self.weights = np.full(4, 0.5)
    def decode(self, llr):
        return [clip(row[:4]) * self.weights * self.gain < 0 for row in llr]
"""


def scripted(source):
    namespace = {"__name__": "notebook"}
    exec(source, namespace)
    return fingerprint(namespace["Mine"]())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIMIT = 5", "LIMIT = 6"),
        ("=-5", "=-6"),
        ("gain = 1", "gain = 2"),
        ("0.5", "0.6"),
        ("< 0", "<= 0"),
        (".clip", ".interp"),
    ],
)
def test_a_changed_decoder_is_another_experiment(old, new):
    assert scripted(SCRIPT.replace(old, new)) != scripted(SCRIPT)


def test_comments_do_not_change_a_decoder():
    assert scripted("# a note\n\n" + SCRIPT.replace("    gain", "\n    gain")) == scripted(SCRIPT)


def test_what_a_decoder_holds_tells_it_apart(hamming):
    def holding():
        used = tanner.Decoder(hamming, iterations=3)
        used.decode(np.ones((64, 7)))
        held = [
            used,
            tanner.Decoder(hamming),
            threading.Lock(),
            {1: "a"},
            {1: "b"},
            {2, 3},
            [1, [2]],
            [[1], 2],
        ]
        held += [hamming.parity_check * 2, hamming.parity_check * 3, np.tanh, np.sinh]
        held += [functools.partial(round, ndigits=1), functools.partial(round, ndigits=2)]
        held += [np.random.default_rng(1), np.random.default_rng(2)]
        held += [collections.deque([1]), collections.deque([2]), np.float32, np.dtype("f8")]
        return [fingerprint(Slicer(hamming, each)) for each in held]

    assert holding() == holding()
    assert len(set(holding())) == 20


def test_using_a_subclass_of_decoder_does_not_change_it(hamming):
    class Tuned(tanner.Decoder):
        pass

    decoder = Tuned(hamming)
    before = fingerprint(decoder)
    decoder.decode(np.ones((64, 7)))
    assert fingerprint(decoder) == before != fingerprint(Tuned(hamming, iterations=3))


def test_an_opaque_decoder_is_saved_once_it_has_a_fingerprint(hamming, tmp_path):
    decoder = Slicer(hamming)
    decoder.native = sqlite3.connect(":memory:")
    decoder.native.close()
    with pytest.raises(tanner.InputError, match="give it a `fingerprint`"):
        tanner.simulate(decoder, ebn0=1, out=tmp_path / "r.csv")
    decoder.fingerprint = "first"
    assert not tanner.simulate(decoder, ebn0=1, out=tmp_path / "r.csv").resumed
    assert tanner.simulate(decoder, ebn0=1, out=tmp_path / "r.csv").resumed
    decoder.fingerprint = "second"
    assert not tanner.simulate(decoder, ebn0=1, out=tmp_path / "r.csv").resumed

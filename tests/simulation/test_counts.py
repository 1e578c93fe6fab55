"""The counts of a simulation, against frames decoded one by one and against closed forms."""

import itertools
import math
import time
import tracemalloc

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner.channels.noise import noise_levels
from tanner.decoders.engine import NewArrays
from tanner.simulation.frames import FrameSource, frame_of
from tanner.simulation.results import Point, exact_interval


def first_frames(code, count, channel="awgn", seed=0, **noise):
    return FrameSource(code, noise_levels(channel, code.rate, **noise)[0], seed).frames(0, count, NewArrays())


def within_sampling_error(events, trials, probability):
    return scipy.stats.binomtest(round(events), trials, probability).pvalue > 1e-4


class MostLikely:
    def __init__(self, code):
        self.code = code
        self.messages = np.array(list(itertools.product([0, 1], repeat=code.k)))
        self.words = code.encode(self.messages)

    def decode(self, llr):
        return self.messages[(np.clip(llr, -1e3, 1e3).astype(float) @ self.words.T).argmin(axis=1)]


@pytest.mark.parametrize(
    "link",
    [
        {"ebn0": 2},
        {"channel": "rayleigh", "esn0": 3},
        {"channel": "bsc", "p": 0.08},
        {"channel": "bec", "p": 0.3},
    ],
    ids=str,
)
def test_counts_are_those_of_the_frames_up_to_the_last_error(hamming, link):
    (point,) = tanner.simulate(hamming, errors=150, seed=5, jobs=3, **link)
    frames = first_frames(hamming, point.frames, seed=5, **link)
    out = tanner.Decoder(hamming).decode(frames.llr)
    wrong_bits = (out.message != frames.message).sum(axis=1)
    failed = np.flatnonzero(wrong_bits)
    assert (point.stop_reason, point.frame_errors, failed[-1]) == ("errors", 150, point.frames - 1)
    assert len(failed) == 150
    assert point.failed_frames == tuple(failed[:100])
    assert point.bit_errors == wrong_bits.sum()
    assert point.ber == pytest.approx(wrong_bits.mean() / 4)
    assert point.undetected_errors == out.converged[failed].sum()
    assert point.mean_iterations == pytest.approx(out.iterations.mean())

    def cost(word, frame):
        return math.fsum(frames.llr[frame][word == 1].clip(-1e3, 1e3).tolist())

    margins = [cost(frames.sent[i], i) - cost(out.codeword[i], i) for i in failed if out.converged[i]]
    assert point.ml_errors == sum((1 + np.sign(margin)) / 2 for margin in margins)


@pytest.mark.parametrize("limit", [{"errors": 300}, {"frames": 20_011}, {"max_frames": 777}], ids=str)
def test_counts_are_the_same_for_any_jobs(short_code, limit):
    one, *others = (tanner.simulate(short_code, ebn0=[2, 3], jobs=jobs, **limit) for jobs in (1, 2, 7))
    assert others == [one, one]


def test_frames_that_fail_slowly_are_not_overtaken(short_code):
    class SlowToFail:
        code, thread_safe, batch = short_code, True, 4

        def decode(self, llr):
            out = tanner.Decoder(short_code).decode(np.resize(llr, (64, 96)))
            time.sleep(0.01 * (~out.converged[: len(llr)]).sum())
            return out.message[: len(llr)]

    (slow,), (usual,) = (tanner.simulate(d, ebn0=2, errors=15, jobs=6) for d in (SlowToFail(), short_code))
    assert (slow.frames, slow.failed_frames) == (usual.frames, usual.failed_frames)


@given(cuts=st.lists(st.integers(0, 300), max_size=6), end=st.integers(0, 400))
def test_a_frame_does_not_depend_on_its_batch(short_code, cuts, end):
    whole = first_frames(short_code, 300, ebn0=1)
    source = FrameSource(short_code, noise_levels("awgn", 0.5, ebn0=1)[0], 0, end)
    for start, stop in itertools.pairwise(sorted({0, *cuts, 300})):
        part = source.frames(start, stop - start, NewArrays())
        assert np.array_equal(part.llr, whole.llr[start:stop])
        assert np.array_equal(part.message, whole.message[start:stop])


def test_a_point_depends_on_its_seed_and_rounded_level_alone(short_code):
    alone = tanner.simulate(short_code, ebn0=1.7, errors=20)[0]
    assert tanner.simulate(short_code, ebn0=[0, 1 + 7 * 0.1], errors=20)[1] == alone
    assert tanner.simulate(short_code, ebn0=np.float32([1.7]), errors=20)[0] == alone
    assert tanner.simulate(short_code, ebn0=1.7, errors=20, seed=1)[0].failed_frames != alone.failed_frames


def test_far_frames_are_new_frames(short_code):
    near, far = (tanner.frame(short_code, 5 + offset, ebn0=1) for offset in (0, 2**38))
    assert np.array_equal(short_code.encode(far.message), far.sent)
    assert not np.array_equal(near.message, far.message)
    assert not np.isin(np.abs(near.llr), np.abs(far.llr)).any()


def test_failed_frames_come_back_with_their_modulation_and_demapper(short_code):
    curve = tanner.simulate(short_code, modulation="16-QAM", demapper="max-log", ebn0=5, frames=200, seed=3)
    assert (curve.settings["modulation"], curve.settings["demapper"]) == ("16qam", "max-log")
    frames = [frame_of(short_code, curve.settings, curve[0], index) for index in range(200)]
    decoded = tanner.Decoder(short_code).decode([frame.llr for frame in frames]).message
    wrong = decoded != [frame.message for frame in frames]
    assert tuple(np.flatnonzero(wrong.any(axis=1))) == curve[0].failed_frames
    assert wrong.sum() == curve[0].bit_errors > 0
    exact = tanner.frame(short_code, 0, modulation="16qam", ebn0=5, seed=3)
    assert 0 < np.abs(exact.llr - frames[0].llr).max() < math.log(2) + 1e-3


@pytest.mark.parametrize(("channel", "p"), [("bsc", 0.5), ("bec", 1)])
def test_a_useless_channel_shows_errors(hamming, channel, p):
    (point,) = tanner.simulate(hamming, channel=channel, p=p, frames=8000)
    assert within_sampling_error(point.frame_errors, 8000, 15 / 16)
    assert point.undetected_errors == 0


def test_the_noise_gives_the_uncoded_error_rate(short_code):
    decoder = tanner.Decoder(short_code, iterations=0)
    for noise in ({"ebn0": 2}, {"esn0": 2 - 10 * math.log10(2)}, {"sigma": 0.794328}):
        (point,) = tanner.simulate(decoder, frames=20_000, **noise)
        assert within_sampling_error(point.bit_errors, 20_000 * 48, 0.10403)
        assert point.mean_iterations == 0


def test_punctured_bits_do_not_count_in_the_noise(hamming):
    code = tanner.LDPCCode(hamming.parity_check, punctured=[6])
    frames = first_frames(code, 20_000, ebn0=0)
    received = frames.llr * (1 - 2.0 * frames.sent) * 0.75 / 2
    assert frames.llr.shape == (20_000, 6)
    assert (received.mean(), received.var()) == pytest.approx((1, 0.75), abs=0.012)
    assert tanner.simulate(code, ebn0=0, frames=64).settings["rate"] == 2 / 3


def test_without_early_stopping_every_frame_gets_every_iteration(short_code):
    decoder = tanner.Decoder(short_code, iterations=7, early_stop=False)
    assert tanner.simulate(decoder, ebn0=4, frames=500)[0].mean_iterations == 7


def test_the_ml_bound_of_an_ml_decoder_is_its_error_rate(hamming):
    (point,) = tanner.simulate(MostLikely(hamming), channel="bsc", p=0.1, frames=20_000)
    assert point.ml_errors == point.frame_errors  # a perfect code has no ties
    assert within_sampling_error(point.ml_errors, 20_000, 1 - 0.9**7 - 7 * 0.1 * 0.9**6)
    assert (point.ml_bound_low, point.ml_bound, point.ml_bound_high) == (
        point.fer_low,
        point.fer,
        point.fer_high,
    )


def test_ties_count_half_in_the_ml_bound(hamming):
    (point,) = tanner.simulate(MostLikely(hamming), channel="bec", p=0.4, errors=301)
    assert point.ml_errors == 150.5
    assert point.ml_bound_low < point.ml_bound < point.ml_bound_high < point.fer_low


@given(trials=st.integers(1, 10**9), share=st.floats(0, 1))
def test_the_interval_leaves_two_and_a_half_percent_on_each_side(trials, share):
    events = round(trials * share)
    low, high = exact_interval(events, trials)
    assert (
        low == 0
        if events == 0
        else scipy.stats.binom.sf(events - 1, trials, low) == pytest.approx(0.025, 1e-3)
    )
    assert (
        high == 1
        if events == trials
        else scipy.stats.binom.cdf(events, trials, high) == pytest.approx(0.025, 1e-3)
    )


def test_no_errors_gives_an_upper_limit(short_code):
    curve = tanner.simulate(short_code, ebn0=[20, 60], frames=1000)
    assert [(point.frames, point.frame_errors) for point in curve] == [(1000, 0)] * 2
    assert curve[0].fer_high == pytest.approx(0.00368, abs=5e-6)
    assert "fer<0.00368" in repr(curve[0])
    assert "&lt;3.68e-3" in curve._repr_html_()


def test_a_notebook_shows_names_as_text(hamming):
    code = tanner.LDPCCode(hamming.parity_check, name="<b>H</b>")
    shown = tanner.simulate(code, ebn0=1, frames=64)._repr_html_()
    assert "&lt;b&gt;H&lt;/b&gt;" in shown
    assert "<td>64</td>" in shown
    assert "<td>9</td>" in Point(1.0, "ebn0", 4, frames=9)._repr_html_()


def test_memory_does_not_grow_with_the_frames(hamming):
    def peak(frames):
        tracemalloc.start()
        tanner.simulate(tanner.Decoder(hamming, iterations=0), ebn0=-5, frames=frames, jobs=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1000)
    assert peak(4_000_000) < 1.2 * peak(800_000)

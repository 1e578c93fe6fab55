"""When a point stops, and what is refused before it starts."""

import math
import threading
import time

import numpy as np
import pytest

import tanner
from tanner.simulation.limits import Limits
from tanner.simulation.results import Point


def test_each_limit_names_itself(short_code):
    def stop(**limits):
        (point,) = tanner.simulate(short_code, ebn0=3, **limits)
        return point.stop_reason, point.frames, point.frame_errors

    assert stop()[::2] == ("errors", 100)
    assert stop(frames=5001)[:2] == ("frames", 5001)
    assert stop(max_frames=1e2)[:2] == ("max_frames", 100)
    assert stop(errors=1e12, max_seconds=0.05)[0] == "max_seconds"


def test_a_time_limit_keeps_a_prefix(short_code):
    (timed,) = tanner.simulate(short_code, ebn0=3, errors=1e12, max_seconds=0.05, jobs=3)
    (exact,) = tanner.simulate(short_code, ebn0=3, frames=timed.frames)
    assert timed.to_dict() | {"seconds": 0, "stop_reason": ""} == exact.to_dict() | {
        "seconds": 0,
        "stop_reason": "",
    }


@pytest.mark.parametrize("n", [7, 64_800, 10**7])
def test_with_no_options_a_point_ends_by_itself(n):
    limits = Limits.of(n, None, None, None, None)
    assert limits.reached(Point(1.0, "ebn0", 1, frames=1)) is None
    assert limits.reached(Point(1.0, "ebn0", 1, frames=min(10**7, 4 * 10**9 // n))) == "max_frames"
    assert limits.reached(Point(1.0, "ebn0", 1, frames=1, seconds=300)) == "max_seconds"


@pytest.mark.parametrize(
    ("link", "run", "skipped"),
    [
        ({"ebn0": [1, 12, 13, 2, 14]}, [1, 12, 2], (13, 14)),
        ({"sigma": [0.2, 0.1, 0.9]}, [0.2, 0.9], (0.1,)),
        ({"channel": "bec", "p": [0.01, 0.5, 0.001]}, [0.01, 0.5], (0.001,)),
    ],
)
def test_levels_cleaner_than_one_without_errors_are_skipped(short_code, link, run, skipped):
    curve = tanner.simulate(short_code, max_frames=500, **link)
    assert ([point.noise for point in curve], curve.skipped) == (run, skipped)


def test_an_interrupt_returns_the_counts_so_far(short_code):
    def interrupt(curve):
        if len(curve) == 2 and curve[1].frames > 1000:
            raise KeyboardInterrupt

    curve = tanner.simulate(short_code, ebn0=[0, 5, 6], errors=2000, progress=interrupt)
    assert curve.interrupted
    assert [point.stop_reason for point in curve] == ["errors", "interrupted"]
    (exact,) = tanner.simulate(short_code, ebn0=5, frames=curve[1].frames)
    assert curve[1].total_iterations == exact.total_iterations


def test_progress_rises_to_one(short_code):
    seen = []
    tanner.simulate(short_code, ebn0=3, frames=30_000, progress=lambda curve: seen.append(curve[0].progress))
    assert seen == sorted(seen)
    assert seen[0] < 0.5
    assert seen[-1] == 1


def test_no_thread_outlives_a_run(short_code):
    before = set(threading.enumerate())
    tanner.simulate(short_code, ebn0=1, errors=3, jobs=4)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


def test_compiling_does_not_count_as_time(short_code):
    class CompilesOnce:
        code, thread_safe, is_compiled = short_code, True, False

        def decode(self, llr):
            if not self.is_compiled:
                self.is_compiled = True
                for listener in tanner.simd.compile_listeners:
                    listener()
                time.sleep(1.1)
            return np.zeros((len(llr), 48))

    (point,) = tanner.simulate(CompilesOnce(), ebn0=1, frames=100, max_seconds=1, jobs=1)
    assert point.stop_reason == "frames"
    assert point.seconds > 0


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"ebn0": None}, "give the noise"),
        ({"sigma": 1}, "ebn0 and sigma"),
        ({"ebn0": math.nan}, "ebn0"),
        ({"ebn0": []}, "ebn0"),
        ({"channel": "bsc"}, "as p"),
        ({"modulation": "17qam"}, "modulation"),
        ({"errors": 0}, "errors must be at least 1"),
        ({"frames": 1.5}, "whole number"),
        ({"frames": 10, "errors": 10}, "max_frames"),
        ({"max_seconds": -1}, "max_seconds"),
        ({"seed": -1}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"out": 3}, "path"),
        ({"jobs": 2, "scheduler": object()}, "jobs"),
    ],
)
def test_bad_arguments_are_refused(hamming, keywords, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.simulate(hamming, **{"ebn0": 1} | keywords)

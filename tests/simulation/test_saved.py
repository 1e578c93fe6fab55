"""Saving and resuming."""

import contextlib
import os
import signal
import stat
import subprocess
import sys
import time
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tanner
from tanner.simulation import blocks


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results.csv"


@pytest.fixture
def first_frames_run(monkeypatch):
    """The first frame of every block that is simulated."""
    firsts, run = [], blocks.Experiment.run
    monkeypatch.setattr(
        blocks.Experiment,
        "run",
        lambda self, task, *rest: firsts.append(task.first) or run(self, task, *rest),
    )
    return firsts


def test_the_file_holds_the_curve(short_code, out):
    curve = tanner.simulate(short_code, ebn0=[-0.5, 2, 9], max_frames=700, seed=2**64 - 1, out=out)
    assert tanner.read_results(out) == [curve]
    assert tanner.read_results(out)[0].code_fingerprint == curve.code_fingerprint == short_code.fingerprint
    assert [path.name for path in out.parent.iterdir() if not path.name.endswith(".lock")] == [out.name]


def test_the_same_run_simulates_nothing(short_code, out, first_frames_run):
    curve, text = tanner.simulate(short_code, ebn0=[1, 2], out=out), out.read_text()
    first_frames_run.clear()
    again = tanner.simulate(short_code, ebn0=[1, 2], out=out)
    assert (again, again.resumed, first_frames_run, out.read_text()) == (curve, (1, 2), [], text)


def test_more_errors_go_on_from_the_saved_frames(short_code, out, first_frames_run):
    (before,) = tanner.simulate(short_code, ebn0=2, errors=30, out=out)
    first_frames_run.clear()
    (after,) = tanner.simulate(short_code, ebn0=2, errors=130, out=out, jobs=3)
    assert min(first_frames_run) == before.frames
    assert after.seconds > round(before.seconds, 3)
    assert after == tanner.simulate(short_code, ebn0=2, errors=130)[0]


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(
            st.lists(st.sampled_from([0, 1, 2]), min_size=1),
            st.sampled_from(
                [("errors", 1), ("errors", 90), ("frames", 100), ("frames", 333), ("max_frames", 70)]
            ),
        ),
        max_size=4,
    )
)
def test_any_history_ends_in_the_counts_of_one_run(hamming, tmp_path_factory, history):
    out = tmp_path_factory.mktemp("history") / "results.csv"
    for levels, limit in history:
        tanner.simulate(hamming, ebn0=levels, out=out, **dict([limit]))
    straight = tanner.simulate(hamming, ebn0=[0, 1, 2], errors=150)
    assert tanner.simulate(hamming, ebn0=[0, 1, 2], errors=150, out=out) == straight
    assert tanner.read_results(out) == [straight]
    assert len(out.read_text().splitlines()) == 4


def test_asking_for_less_loses_nothing(short_code, out):
    long = tanner.simulate(short_code, ebn0=2, errors=60, out=out)
    assert tanner.simulate(short_code, ebn0=2, errors=10, out=out) == long
    assert tanner.simulate(short_code, ebn0=2, frames=64, out=out) == tanner.simulate(
        short_code, ebn0=2, frames=64
    )
    assert tanner.read_results(out) == [long]


def test_different_experiments_never_mix(hamming, out, monkeypatch):
    h = hamming.parity_check.toarray()
    runs = [
        (tanner.LDPCCode(h, name="H"), {"ebn0": 0.4}),
        (tanner.LDPCCode(h[:, ::-1], name="H"), {"ebn0": 0.4}),
        (tanner.LDPCCode(h, punctured=[6], name="H"), {"ebn0": 0.4}),
        (tanner.Decoder(hamming, iterations=2), {"ebn0": 0.4}),
        (tanner.Decoder(hamming, early_stop=False), {"ebn0": 0.4}),
        (hamming, {"ebn0": 0.4, "seed": 1}),
        (hamming, {"esn0": 0.4}),
        (hamming, {"ebn0": 0.4, "channel": "rayleigh"}),
        (hamming, {"ebn0": 0.4, "modulation": "16qam"}),
        (hamming, {"ebn0": 0.4, "modulation": "16qam", "demapper": "max-log"}),
        (hamming, {"p": 0.4, "channel": "bsc"}),
        (hamming, {"p": 0.4, "channel": "bec"}),
    ]
    curves = [tanner.simulate(subject, errors=20, out=out, **link) for subject, link in runs]
    monkeypatch.setattr("tanner.simulation.identity.NUMERICS", 1000)
    curves.append(tanner.simulate(hamming, ebn0=0.4, errors=20, out=out))
    assert not any(curve.resumed for curve in curves)
    assert tanner.read_results(out) == curves


def test_a_new_name_or_release_does_not_restart_a_run(hamming, out, monkeypatch):
    tanner.simulate(hamming, ebn0=1, out=out)
    monkeypatch.setattr(tanner, "__version__", "99.0")
    renamed = tanner.Decoder(tanner.LDPCCode(hamming.parity_check, name="other"), "sum-product", scale=1)
    assert tanner.simulate(renamed, ebn0=1.0, out=out, jobs=3).resumed == (1,)


def test_a_file_cut_anywhere_opens_and_resumes(hamming, out):
    code = tanner.LDPCCode(hamming.parity_check, name='a "née", b')
    straight = tanner.simulate(code, ebn0=[1, 2], errors=5, out=out)
    whole = out.read_bytes()
    with warnings.catch_warnings(action="ignore", category=tanner.InputWarning):
        for length in [*range(0, 450, 9), *range(450, len(whole))]:
            out.write_bytes(whole[:length] + b"\0" * (length % 2 * 99))
            complete = max(0, whole[: length + 1].count(b"\n") - 1)
            assert [point for curve in tanner.read_results(out) for point in curve] == [*straight[:complete]]
            if length % 23 == 0 or length > len(whole) - 12:
                assert tanner.simulate(code, ebn0=[1, 2], errors=5, out=out) == straight
                assert out.read_text("utf-8").count("\n") == 3


def test_a_lost_point_is_reported(hamming, out):
    tanner.simulate(hamming, ebn0=[1, 2], out=out)
    out.write_bytes(out.read_bytes()[:-5])
    with pytest.warns(tanner.InputWarning, match="line 3 is cut short"):
        tanner.read_results(out)


@contextlib.contextmanager
def disk_with_room_for(size):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.usefixtures("save_at_once")
def test_a_full_disk_loses_neither_the_file_nor_the_run(hamming, out):
    straight = tanner.simulate(hamming, ebn0=[0, 1, 2, 3])
    tanner.simulate(hamming, ebn0=0, out=out)
    with (
        pytest.warns(tanner.InputWarning, match="keeps its earlier counts") as told,
        disk_with_room_for(out.stat().st_size + 50),
    ):
        cramped = tanner.simulate(hamming, ebn0=[0, 1, 2, 3], out=out)
    assert (cramped, len(told)) == (straight, 1)
    assert cramped.save_error.startswith(f"{out}: ")
    assert tanner.read_results(out)[0].points == straight[:1]
    with pytest.raises(tanner.InputError, match=out.name), disk_with_room_for(10):
        tanner.simulate(hamming, ebn0=1, out=out)
    assert tanner.simulate(hamming, ebn0=[0, 1, 2, 3], out=out) == straight


@pytest.mark.usefixtures("save_at_once")
def test_saving_goes_on_once_the_disk_has_room(hamming, out):
    with contextlib.ExitStack() as disk, pytest.warns(tanner.InputWarning):
        disk.enter_context(disk_with_room_for(500))
        curve = tanner.simulate(
            hamming, ebn0=[0, 1, 2], out=out, progress=lambda c: len(c) == 3 and disk.close()
        )
    assert curve.save_error is None
    assert tanner.read_results(out) == [curve]


def test_a_second_writer_is_refused_but_a_reader_is_not(hamming, out):
    (link := out.with_name("link.csv")).symlink_to(out)

    def intrude(_):
        tanner.read_results(out)
        for path in (out, link):
            with pytest.raises(tanner.InputError, match=f"{path.name}: another run is writing"):
                tanner.simulate(hamming, ebn0=5, out=path)

    tanner.simulate(hamming, ebn0=1, errors=1, out=out, progress=intrude)
    out.chmod(0o640)
    tanner.simulate(hamming, ebn0=2, out=link)
    assert [point.noise for point in tanner.read_results(out)[0]] == [1, 2]
    assert (link.is_symlink(), stat.S_IMODE(out.stat().st_mode)) == (True, 0o640)


@pytest.mark.parametrize("content", [b"name,age\nAda,36\n", b"\x89PNG\0\0", b"3 2\n2 2\n"])
def test_another_file_is_never_overwritten(hamming, out, content):
    out.write_bytes(content)
    with pytest.raises(tanner.InputError, match=f"{out.name}: this file"):
        tanner.simulate(hamming, ebn0=1, out=out)
    assert out.read_bytes() == content


@pytest.mark.parametrize(("name", "cause"), [("no/r.csv", "folder does not exist"), (".", "ordinary file")])
def test_a_path_that_cannot_be_written_is_refused_at_once(hamming, tmp_path, first_frames_run, name, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.simulate(hamming, ebn0=1, out=tmp_path / name)
    assert not first_frames_run


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_counts(short_code, out):
    tanner.simulate(short_code, ebn0=3, frames=64)  # so that the child finds its kernels compiled
    command = ["simulate", short_code.name, "--ebn0", "3", "--frames", "1e12", "--jobs", "1", "--out", out]
    hasty = "import tanner.simulation.saved as s, tanner.cli.main as m; s.SAVE_SECONDS = 0; m.main()"
    with subprocess.Popen([sys.executable, "-c", hasty, *command]) as child:
        try:
            while not (out.exists() and tanner.read_results(out)):
                assert child.poll() is None
                time.sleep(0.05)
            with pytest.raises(tanner.InputError, match="another run"):
                tanner.simulate(short_code, ebn0=3, out=out)
        finally:
            child.send_signal(signal.SIGKILL)
    ((saved,),) = tanner.read_results(out)
    resumed = tanner.simulate(short_code, ebn0=3, errors=saved.frame_errors + 50, out=out)
    assert (saved.stop_reason, resumed.resumed) == ("running", (3,))
    assert resumed == tanner.simulate(short_code, ebn0=3, errors=saved.frame_errors + 50)

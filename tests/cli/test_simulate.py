"""`tanner simulate`, in this process and as a process of its own."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner.cli import options

CODE = "regular:dv=3,dc=6,n=96,seed=1"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")


def rows(out):
    return [line.split() for line in out.splitlines() if not line.startswith("#")]


def test_a_pipe_gets_a_plain_table(cli):
    status, out, _ = cli("simulate", CODE, "--ebn0", "2,12,13", "--errors", "20", "--max-frames", "1e3")
    (point,) = tanner.simulate(tanner.code(CODE), ebn0=2, errors=20)
    headings, noisy, clean = rows(out)
    assert (status, headings[:4]) == (0, ["Eb/N0", "frames", "errors", "FER"])
    assert noisy[:3] == ["2", str(point.frames), "20"]
    assert [float(noisy[i]) for i in (3, 5, 7)] == pytest.approx(
        [point.fer, point.ber, point.mean_iterations], 0.01
    )
    assert clean[:5] == ["12", "1000", "0", "<3.68e-3", "0..3.7e-3"]
    assert "# 12: stopped at the frame limit" in out
    assert "# 13: skipped" in out
    assert "\x1b" not in out


def test_json_holds_what_python_gives(cli):
    status, out, _ = cli(
        "simulate",
        CODE,
        "--esn0",
        "3:4",
        "--modulation",
        "qpsk",
        "--iterations",
        5,
        "--seed",
        9,
        "--errors",
        5,
        "--json",
    )
    decoder = tanner.Decoder(tanner.code(CODE), iterations=5)
    curve, printed = (
        tanner.simulate(decoder, esn0=[3, 4], modulation="qpsk", seed=9, errors=5),
        json.loads(out),
    )
    for point, expected in zip(printed.pop("points"), curve, strict=True):
        assert point | {"seconds": 0} == json.loads(json.dumps(expected.to_dict() | {"seconds": 0}))
    assert (status, printed) == (0, curve.settings | {"skipped": [], "interrupted": False})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--ebn0 1", "CODE"),
        (f"{CODE} --ebno 1", "--ebn0"),
        (f"{CODE}", "give the noise"),
        ("missing.alist --ebn0 1", "missing.alist"),
        ("missing.alist --ebn0 1 --errors 0", "errors must be"),
        (f"{CODE} --ebn0 1:3:0.5", "start:step:stop"),
        (f"{CODE} --ebn0 0:1e-9:1", "limit"),
        (f"{CODE} --ebn0 1 --channel bec", "as p"),
        (f"{CODE} --ebn0 1 --algorithm minsum", "min-sum"),
        (f"{CODE} --ebn0 1 --algorithm ml --iterations 5", "--iterations belongs to belief propagation"),
        (f"{CODE} --ebn0 1 --plot curve.docx", "curve.docx"),
        (f"{CODE} --ebn0 1 --plot r.svg --out r.svg", "overwrite"),
        (f"{CODE} --ebn0 1 --out no/r.csv", "no/r.csv"),
    ],
)
def test_a_wrong_command_stops_before_any_work(cli, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = cli("simulate", *arguments.split())
    assert (status, out, list(tmp_path.iterdir())) == (2, "", [])
    assert cause in err


@given(start=st.integers(-300, 300), step=st.integers(-50, 50).filter(bool), count=st.integers(1, 99))
def test_a_range_includes_its_end(start, step, count):
    text = f"{start / 100}:{step / 100}:{(start + count * step) / 100}"
    assert options.levels("ebn0", text) == pytest.approx([(start + i * step) / 100 for i in range(count + 1)])


def test_a_run_is_saved_resumed_and_plotted(cli, tmp_path):
    command = ["simulate", CODE, "--out", tmp_path / "r.csv", "--ebn0"]
    first = cli(*command, "1,2")
    second = cli(*command, "1:3", "--plot", tmp_path / "r.svg")
    assert [row[:-1] for row in rows(second.out)[:3]] == [row[:-1] for row in rows(first.out)]
    assert "# 1, 2: resumed" in second.out
    assert "<svg" in (tmp_path / "r.svg").read_text()


def test_counts_that_cannot_be_saved_are_printed_and_the_command_fails(cli, tmp_path, monkeypatch):
    syncs = []

    def fill_up(_):
        syncs.append(None)
        if len(syncs) > 1:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    status, out, err = cli("simulate", CODE, "--ebn0", "1", "--out", tmp_path / "r.csv", "--json")
    assert (status, json.loads(out)["points"][0]["frame_errors"]) == (2, 100)
    assert "No space left on device; the last counts were not saved" in err


@contextlib.contextmanager
def started(*arguments, **streams):
    """The command as a child with its kernels compiled. It gets Ctrl-C even if this process ignores it."""
    tanner.simulate(tanner.code(CODE), ebn0=1, frames=64)
    program = "import signal, tanner.cli.main as m; signal.signal(2, signal.default_int_handler); m.main()"
    command = [sys.executable, "-c", program, "simulate", CODE, *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm", "COLUMNS": "80"}, **streams) as child:
        try:
            yield child
        finally:
            child.kill()


@posix_only
def test_ctrl_c_does_not_wait_for_a_kernel(tmp_path):
    """Each batch of the second point takes minutes."""
    arguments = ["--ebn0", "30,-20", "--frames", 10**4, "--iterations", 10**6, "--out", tmp_path / "r.csv"]
    with started(*arguments, stdout=subprocess.PIPE, text=True) as child:
        assert next(line for line in child.stdout if line.split()[0] == "30").split()[1] == "10000"
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        assert child.wait(15) == 130
    assert tanner.read_results(tmp_path / "r.csv")[0][-1].frames == 10**4


@posix_only
def test_a_terminal_gets_a_live_table_that_survives_ctrl_c():
    import pty

    terminal, screen = pty.openpty()
    shown = b""
    with (
        started("--ebn0", "3", "--frames", "1e12", "--jobs", 1, stdout=screen) as child,
        os.fdopen(terminal, "rb", 0) as display,
    ):
        os.close(screen)
        while len(set(re.findall(rb"\d\.\d\de-2", shown))) < 3:
            shown += display.read(4096)
        child.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # how Linux ends a terminal's output
            while more := display.read(4096):
                shown += more
        assert child.wait() == 130
    assert "━" in shown.decode() or "-" * 20 in shown.decode()
    assert b"\x1b[?25h" in shown[-20:]  # the cursor is back
    last_screen = re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode().rpartition(CODE)[2])
    level, frames, errors, *_ = re.search(r"(?m)^ *3 +\d.*", last_screen)[0].split()
    assert f"{level}: interrupted" in last_screen
    assert int(errors) == tanner.simulate(tanner.code(CODE), ebn0=3, frames=int(frames))[0].frame_errors


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_longest_standard_code_stays_under_500_mb():
    program = (
        "import tanner\n"
        "tanner.simulate(tanner.code('dvbs2:n=64800,rate=1/2'), ebn0=1.5, frames=1000, jobs=2)\n"
        "print(open('/proc/self/status').read())"
    )
    status = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) < 500e6 / 1024


@pytest.mark.slow
def test_osd_and_its_bound_bracket_the_most_likely_codeword(cli):
    def point(*decoding):
        command = ["simulate", "regular:dv=3,dc=6,n=32", "--ebn0", 2, "--frames", 3000, *decoding]
        assert ("ML bound" in cli(*command).out) == bool(decoding)
        return json.loads(cli(*command, "--json").out)["points"][0]

    bp, osd, ml = point(), point("--osd", 1), point("--algorithm", "ml")
    assert 0 < bp["ml_errors"] <= osd["ml_errors"] <= ml["ml_errors"] == ml["frame_errors"]
    assert ml["fer"] < osd["fer"] < bp["fer"]


@pytest.mark.slow
def test_explain_gives_each_failed_frame_a_verdict(cli):
    command = ["simulate", CODE, "--ebn0", 4, "--iterations", 1, "--errors", 5, "--explain"]
    (point,) = json.loads(cli(*command, "--json").out)["points"]
    assert sum(point["verdicts"]["counts"].values()) == 5
    assert "too few iterations" in cli(*command).out

"""Simulating on Dask: a real scheduler and worker processes, all on loopback."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import tanner
from tanner.simulation import cluster as on_dask

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore:waiting for workers")

LOOPBACK_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LoopbackCluster:
    def __init__(self, folder):
        self._folder, self._processes = folder, []
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", folder / "address.json")

    def _start(self, role, *arguments):
        with (self._folder / "log").open("a") as log:
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *LOOPBACK_ONLY]
            self._processes.append(
                subprocess.Popen(
                    command, stderr=log, env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self._folder)}
                )
            )
        return self._processes[-1]

    @property
    def address(self):
        while self.scheduler.poll() is None:
            with contextlib.suppress(OSError, ValueError):
                return json.loads((self._folder / "address.json").read_text())["address"]
            time.sleep(0.05)
        pytest.fail((self._folder / "log").read_text())

    def add_worker(self, threads=1):
        return self._start(
            "worker", self.address, "--no-nanny", "--death-timeout", "60", "--nthreads", str(threads)
        )

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()


@pytest.fixture
def empty_cluster(tmp_path):
    with contextlib.closing(LoopbackCluster(tmp_path)) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with contextlib.closing(LoopbackCluster(tmp_path_factory.mktemp("dask"))) as cluster:
        cluster.add_worker(threads=2)
        with distributed.Client(cluster.address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=120)
            yield client


@pytest.mark.parametrize("limit", [{"errors": 150}, {"frames": 9001}], ids=str)
def test_a_cluster_gives_the_counts_of_threads(short_code, client, limit):
    local = tanner.simulate(short_code, ebn0=[2, 3], **limit)
    assert tanner.simulate(short_code, ebn0=[2, 3], scheduler=client, **limit) == local


def test_the_command_goes_on_from_a_local_run(short_code, client, cli, tmp_path):
    command = ["simulate", short_code.name, "--ebn0", "2", "--out", tmp_path / "r.csv", "--errors"]
    cli(*command, "10")
    status, out, _ = cli(*command, "80", "--scheduler", client.scheduler.address)
    assert (status, "resumed" in out) == (0, True)
    assert tanner.read_results(tmp_path / "r.csv") == [tanner.simulate(short_code, ebn0=2, errors=80)]


def test_a_run_leaves_nothing_on_the_cluster(short_code, client):
    def interrupt(curve):
        if curve[0].frames > 5000:
            raise KeyboardInterrupt

    assert tanner.simulate(short_code, ebn0=5, frames=1e12, scheduler=client, progress=interrupt).interrupted
    deadline = time.monotonic() + 20
    while tasks := client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks)):
        assert time.monotonic() < deadline, tasks
        time.sleep(0.05)


def test_each_thread_has_its_own_copy_of_an_own_decoder(hamming, client):
    class Stateful:
        code = hamming

        def decode(self, llr):
            self.held = llr
            time.sleep(0.01)
            return self.held[:, :4] < 0

    local = tanner.simulate(Stateful(), ebn0=1, frames=3000)
    assert tanner.simulate(Stateful(), ebn0=1, frames=3000, scheduler=client) == local


def test_an_own_decoders_faults_reach_the_caller(hamming, client):
    class Broken:
        code = hamming

        def decode(self, llr):
            raise ZeroDivisionError("mine")

    decoder = Broken()
    with pytest.raises(ZeroDivisionError, match="mine"):
        tanner.simulate(decoder, ebn0=1, scheduler=client)
    decoder.lock = threading.Lock()
    with pytest.raises(tanner.InputError, match="cannot be sent"):
        tanner.simulate(decoder, ebn0=1, scheduler=client)


def test_a_worker_with_other_numerics_is_refused(hamming, client, monkeypatch):
    monkeypatch.setattr("tanner.simulation.identity.NUMERICS", 1000)
    with pytest.raises(tanner.InputError, match="install the same release"):
        tanner.simulate(hamming, ebn0=1, scheduler=client)


@pytest.mark.parametrize("is_listening", [False, True])
def test_an_unreachable_scheduler_is_one_clear_line(cli, monkeypatch, is_listening):
    monkeypatch.setattr(on_dask, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        if is_listening:
            unserved.listen()
        address = f"tcp://127.0.0.1:{unserved.getsockname()[1]}"
        status, out, err = cli("simulate", "regular:dv=3,dc=6,n=96", "--ebn0", "1", "--scheduler", address)
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith(f"tanner: no Dask scheduler answered at {address}")
    assert "Traceback" not in err


def test_a_worker_is_not_taken_for_a_scheduler(hamming, client):
    (worker,) = client.nthreads()
    with pytest.raises(tanner.InputError, match="no Dask scheduler answered"):
        tanner.simulate(hamming, ebn0=1, scheduler=worker)


@pytest.mark.parametrize("scheduler", [" ", 8786, "nonsense://127.0.0.1", "127.0.0.1:port"])
def test_what_is_not_a_scheduler_is_refused(hamming, scheduler):
    with pytest.raises(tanner.InputError, match="address"):
        tanner.simulate(hamming, ebn0=1, scheduler=scheduler)


def test_without_dask_the_error_says_what_to_install(hamming, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(tanner.InputError, match=r"dask\[distributed\]"):
        tanner.simulate(hamming, ebn0=1, scheduler=object())


@pytest.mark.slow
def test_workers_may_join_late_and_die(short_code, empty_cluster):
    class Leisurely:
        code, batch, inner = short_code, 64, tanner.Decoder(short_code)

        def decode(self, llr):
            time.sleep(0.02)
            out = self.inner.decode(np.resize(llr, (64, 96)))
            return out.message[: len(llr)]

    def advance():
        before = (yield).frames
        while (yield).frames < before + 5000:
            pass

    def script():
        first = empty_cluster.add_worker()
        yield from advance()
        second = empty_cluster.add_worker()
        while sum(map(bool, client.processing().values())) < 2:
            yield
        first.kill()
        yield from advance()
        second.kill()  # and with it the last copy of the experiment
        empty_cluster.add_worker()
        yield from advance()
        raise KeyboardInterrupt

    tanner.simulate(short_code, ebn0=3, frames=64)
    next(steps := script())
    with distributed.Client(empty_cluster.address, set_as_default=False) as client:
        (point,) = tanner.simulate(
            Leisurely(),
            ebn0=3,
            frames=1e12,
            max_seconds=250,
            scheduler=client,
            progress=lambda c: steps.send(c[0]),
        )
    (local,) = tanner.simulate(short_code, ebn0=3, frames=point.frames)
    assert point.stop_reason == "interrupted"
    assert (point.frame_errors, point.bit_errors) == (local.frame_errors, local.bit_errors)


@pytest.mark.slow
def test_a_worker_without_tanner_is_reported_and_unharmed(hamming, empty_cluster, tmp_path, monkeypatch):
    (tmp_path / "tanner.py").write_text("raise ModuleNotFoundError('no tanner here')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    worker = empty_cluster.add_worker()
    with pytest.raises(tanner.InputError, match=r"the workers need .* no tanner here"):
        tanner.simulate(hamming, ebn0=1, scheduler=empty_cluster.address)
    assert worker.poll() is None


@pytest.mark.slow
def test_waiting_for_workers_is_announced_and_is_not_time_spent(hamming, empty_cluster):
    seconds = []

    def interrupt(curve):
        seconds.append(curve[0].seconds)
        if len(seconds) == 5:
            raise KeyboardInterrupt

    with pytest.warns(tanner.InputWarning, match="waiting for workers"):
        curve = tanner.simulate(hamming, ebn0=1, scheduler=empty_cluster.address, progress=interrupt)
    assert (seconds, len(curve), curve.interrupted) == ([0] * 5, 0, True)


@pytest.mark.slow
def test_losing_the_scheduler_keeps_the_counts(short_code, empty_cluster, tmp_path):
    def kill_scheduler(curve):
        if curve[0].frames > 1000:
            empty_cluster.scheduler.kill()

    address, out = empty_cluster.address, tmp_path / "r.csv"
    empty_cluster.add_worker()
    with pytest.raises(tanner.InputError, match="lost the Dask scheduler"):
        tanner.simulate(short_code, ebn0=3, frames=1e12, scheduler=address, out=out, progress=kill_scheduler)
    ((saved,),) = tanner.read_results(out)
    assert saved.frames > 1000
    assert saved.bit_errors == tanner.simulate(short_code, ebn0=3, frames=saved.frames)[0].bit_errors

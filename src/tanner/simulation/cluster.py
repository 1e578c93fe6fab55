"""Running blocks on a Dask cluster."""

import asyncio
import concurrent.futures
import contextlib
import functools
import logging
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

lazy import cloudpickle  # type: ignore[import-untyped]

from tanner.decoders.engine import PerThread
from tanner.inputs import InputError, InputWarning
from tanner.simulation import identity
from tanner.simulation.blocks import Block, Experiment, Task

CONNECT_SECONDS = 10.0
_CENSUS_SECONDS = 0.5
_KEPT_EXPERIMENTS = 4
_LEAST_BLOCK_SECONDS = 0.5
_BLOCK_SECONDS_PER_THREAD = 0.02
"""Blocks lengthen with the cluster, so that the client never has more than 50 a second to handle."""


class _Unpacked:
    """An experiment on a worker: one copy for all its threads, or one for each if they cannot share it."""

    def __init__(self, packed: bytes) -> None:
        self._packed, self._lock, self._copies = packed, threading.Lock(), PerThread()
        self._shared: Experiment | None = None

    def experiment(self) -> Experiment:
        with self._lock:
            experiment = self._shared or self._copies.get(0, functools.partial(pickle.loads, self._packed))
            self._shared = experiment if experiment.is_thread_safe else None
        return experiment


_unpacked = functools.lru_cache(_KEPT_EXPERIMENTS)(_Unpacked)


def _run_block(numerics: int, task: Task, packed: bytes) -> Block:
    if numerics != identity.NUMERICS:
        raise InputError(
            f"a worker's tanner has numerics version {identity.NUMERICS}, and this one {numerics}: "
            "install the same release on all machines"
        )
    return _unpacked(packed).experiment().run(task)


def _distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'dask[distributed]'") from None
    return distributed


async def _role_at(address: str) -> Any:
    dask = _distributed()
    async with dask.rpc(address, connection_args=dask.Security().get_connection_args("client")) as server:
        return (await server.identity())["type"]


def _check_answers(address: str) -> None:
    """A client alone would wait for ever on a port that is open but silent."""
    try:
        _distributed().comm.get_address_host_port(address)
    except ValueError, NotImplementedError:
        raise InputError(f"{address!r} is not a scheduler's address, such as tcp://host:8786") from None
    loop = _distributed().utils.LoopRunner()
    try:
        loop.start()
        role = loop.run_sync(_role_at, address, callback_timeout=CONNECT_SECONDS)
    except Exception:  # another kind of server may answer anything
        role = None
    finally:
        loop.stop()
    if role != "Scheduler":
        raise InputError(
            f"no Dask scheduler answered at {address} within {CONNECT_SECONDS:g} s; "
            "check the address, and that `dask scheduler` is running"
        )


def _connect(scheduler: Any) -> Any:
    if isinstance(scheduler, str):
        scheduler = scheduler.strip()
        _check_answers(scheduler)
    elif not hasattr(scheduler, "scheduler_address"):
        raise InputError(
            f"scheduler must be an address, a Dask client or a cluster, not a {type(scheduler).__name__}"
        )
    try:
        return _distributed().Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False, name="tanner")
    except OSError as error:
        raise InputError(f"cannot connect to the Dask scheduler: {error}") from None


def _pack(experiment: Experiment) -> bytes:
    try:
        return cloudpickle.dumps(experiment)  # type: ignore[no-any-return]
    except (TypeError, pickle.PickleError) as error:
        raise InputError(f"the decoder cannot be sent to a cluster: {error}") from None


class Cluster:
    """The workers of a Dask scheduler. They may come and go: Dask runs a lost block again elsewhere."""

    overhead_seconds = 0.005

    def __init__(self, experiment: Experiment, scheduler: Any) -> None:
        packed, self._dask = _pack(experiment), _distributed()
        self._is_own_client = not isinstance(scheduler, self._dask.Client)
        self._client = _connect(scheduler) if self._is_own_client else scheduler
        if self._client.asynchronous or self._client.status != "running":
            raise InputError("the Dask client must be running, and not asynchronous")
        self._address = self._client.scheduler.address
        self._threads, self._census_due, self._has_warned = 0, 0.0, False
        # A task, unlike scattered data, is made again if the workers that hold it die.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._packed = self._submit("experiment", bytes, packed)

    @property
    def block_seconds(self) -> float:
        return max(_LEAST_BLOCK_SECONDS, _BLOCK_SECONDS_PER_THREAD * self._threads)

    def _lost(self) -> InputError:
        return InputError(f"lost the Dask scheduler at {self._address}")

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        """Dask raises errors of many kinds once its scheduler has gone."""
        try:
            if self._client.status != "running":
                raise self._lost()
            yield
        except Exception as error:
            is_cut_off = isinstance(
                error, concurrent.futures.CancelledError | self._dask.comm.CommClosedError
            )
            if is_cut_off or self._client.status != "running":
                raise self._lost() from None
            raise

    def count(self) -> int:
        if not self._threads or time.monotonic() >= self._census_due:
            with self._connected():
                self._threads = sum(self._client.nthreads().values())
            self._census_due = time.monotonic() + _CENSUS_SECONDS
            if not (self._threads or self._has_warned):
                self._has_warned = True
                warnings.warn(f"waiting for workers to join {self._address}", InputWarning, stacklevel=1)
        return self._threads

    def _submit(self, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._connected():
            return self._client.submit(function, *arguments, key=f"tanner_{name}-{uuid.uuid4().hex}")

    def submit(self, task: Task) -> Future[Block]:
        # Dask sees only bytes and a lambda, which travels as code. A worker without tanner then raises an
        # error, where a task that it could not unpickle would end it.
        job = pickle.dumps(functools.partial(_run_block, identity.NUMERICS, task))
        remote = self._submit("block", lambda job, packed: pickle.loads(job)(packed), job, self._packed)
        return asyncio.run_coroutine_threadsafe(self._outcome(remote), self._client.loop.asyncio_loop)

    async def _outcome(self, remote: Any) -> Block:
        try:
            with self._connected():
                return await remote  # type: ignore[no-any-return]
        except self._dask.KilledWorker:
            raise InputError("one worker after another died on the same frames; see their logs") from None
        except ModuleNotFoundError as error:
            raise InputError(f"the workers need the same packages as this machine: {error}") from None
        finally:
            remote.release()

    def close(self, in_haste: bool) -> None:
        self._packed.release()
        if self._is_own_client:
            # A client that is closed while it tries to reconnect logs a traceback.
            with self._dask.utils.silence_logging_cmgr(logging.CRITICAL):
                self._client.close()

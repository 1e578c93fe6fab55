"""What `Decoder` needs from the decoder of one family of codes."""

import abc
import dataclasses
import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from tanner.decoders.result import Decoded
from tanner.simd import Array, aligned_zeros


@dataclasses.dataclass(frozen=True)
class Settings:
    algorithm: str
    schedule: str | None
    iterations: int
    scale: float
    offset: float
    precision: str
    early_stop: bool
    osd: int | None = None


class Buffers:
    """Named arrays that are used again from batch to batch, which spares a page fault every 4 kB."""

    are_kept: ClassVar[bool] = False
    """Whether a user gets the results. A simulation does not need the decisions on unsent parity bits."""

    def __init__(self) -> None:
        self._held: dict[str, Array] = {}

    def take(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        size = math.prod(shape)
        if name not in self._held or len(self._held[name]) < size:
            self._held[name] = self.allocate(size, dtype)
        return self._held[name][:size].reshape(shape)

    def allocate(self, size: int, dtype: DTypeLike) -> Array:
        return aligned_zeros(size, dtype)


class NewArrays(Buffers):
    """For results that the caller keeps."""

    are_kept = True

    def take(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return np.empty(shape, dtype)


class PerThread(threading.local):
    """Working memory that each thread makes for itself, so that threads can share a decoder."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}

    def get[T](self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return PerThread, ()


class Engine(abc.ABC):
    algorithms: ClassVar[tuple[str, ...]]
    """The first is the default."""
    schedules: ClassVar[tuple[str, ...]]
    """The first is the default. Empty if there is no choice."""
    default_iterations: ClassVar[int]

    batch: int
    """How many frames a call should have to run at full speed."""

    @abc.abstractmethod
    def __init__(self, code: Any, settings: Settings) -> None:
        """Raises `InputError` if the settings do not go together."""

    @abc.abstractmethod
    def decode(self, llr: Array, soft: bool, results: Buffers) -> Decoded:
        """Decode contiguous float32 LLRs of shape (frames, n) into arrays taken from `results`."""

"""One code block of 5G NR, after 3GPP TS 38.212: no CRC, segmentation or scrambling."""

import functools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tanner.codes.circulants import lift
from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_SIDE, Matrix
from tanner.codes.standards.ldpc_tables import look_up
from tanner.inputs import InputError, positions, whole_number
from tanner.simd import Array


class _BaseGraph(NamedTuple):
    rows: int
    systematic: int
    starts: tuple[int, int, int, int]
    """The block of the full circular buffer at which each redundancy version starts."""


_GRAPHS = {1: _BaseGraph(46, 22, (0, 17, 33, 56)), 2: _BaseGraph(42, 10, (0, 13, 25, 43))}
_PUNCTURED_BLOCKS = 2
_CORE_BLOCKS = 4
_LARGEST_Z = 384
_SET_OF_Z = {
    factor << power: index
    for index, factor in enumerate((2, 3, 5, 7, 9, 11, 13, 15))
    for power in range(8)
    if factor << power <= _LARGEST_Z
}


class _RateMatched(LDPCCode):
    """Encodes with no work for the checks past the last bit sent: each gives one bit that no other needs."""

    def __init__(self, h: Matrix, z: int, k: int, transmitted: Array, fillers: Array, name: str) -> None:
        super().__init__(h, transmitted=transmitted, known=fillers, message_positions=np.arange(k), name=name)
        self._z, self.message_positions = z, positions("message_positions", np.arange(k), h.shape[1])

    @functools.cached_property
    def _top(self) -> LDPCCode:
        checks, columns = self.parity_check.shape
        systematic = columns - checks
        needed = max(_CORE_BLOCKS * self._z, int(self.transmitted.max()) + 1 - systematic)
        h = self.parity_check[:needed, : systematic + needed]
        return LDPCCode(
            h, transmitted=self.transmitted, known=self.known, message_positions=self.message_positions
        )

    def encode_words(self, messages: Array) -> Array:
        return self._top.encode_words(messages)


def _choose_graph(k: int, rate: Fraction) -> int:
    """Clause 7.2.2, applied to this block. Where the standard would segment a block for graph 2, graph 1."""
    if rate > 1:
        raise InputError(
            "fewer bits are sent than the message has; if this is a retransmission, give the bg of the first"
        )
    wants_second = k <= 292 or (k <= 3824 and rate <= Fraction(67, 100)) or rate <= Fraction(1, 4)
    return 2 if wants_second and k <= _GRAPHS[2].systematic * _LARGEST_Z else 1


def _choose_lifting(k: int, bg: int) -> int:
    """Clause 5.2.2."""
    blocks = 22 if bg == 1 else 10 if k > 640 else 9 if k > 560 else 8 if k > 192 else 6
    return min(z for z in _SET_OF_Z if blocks * z >= k)


def _length(k: int, n: int | None, rate: Fraction | None, qm: int) -> int | None:
    """The bits sent, in whole symbols, or None if the whole buffer is."""
    if rate is not None:
        if n is not None:
            raise InputError("give n or rate, not both")
        if not 0 < rate <= 1:
            raise InputError("rate must be above 0 and at most 1, such as 3/4 or 658/1024")
        n = qm * math.ceil(k / rate / qm)
    if n is not None and whole_number("n", n, 1, MAX_SIDE) % qm:
        raise InputError(f"n must be a multiple of qm, such as {n + -n % qm}")
    return n


def _circular_buffer(graph: _BaseGraph, z: int, fillers: Array, rv: int, ncb: int) -> Array:
    """Clause 5.4.2.1: the columns of one lap of the buffer, from the start of a redundancy version."""
    full = (graph.rows + graph.systematic - _PUNCTURED_BLOCKS) * z
    lap = np.roll(_PUNCTURED_BLOCKS * z + np.arange(ncb), -(graph.starts[rv] * ncb // full * z))
    return lap[~np.isin(lap, fillers)]


def nr(
    k: int,
    n: int | None = None,
    rate: Fraction | None = None,
    bg: int | None = None,
    rv: int = 0,
    qm: int = 1,
    z: int | None = None,
    ncb: int | None = None,
) -> LDPCCode:
    """The code that sends `n` bits (the standard's E) for `k` (its K′). `parity_check` is the mother matrix.

    Args:
        rate: In place of `n`. With neither, the circular buffer is sent once.
        bg: The base graph, by default the standard's choice for this size and rate.
        rv: The redundancy version.
        qm: The bits per symbol, for the bit interleaver.
        z: The lifting size, by default the standard's choice.
        ncb: The length of a limited circular buffer.
    """
    k, rv = whole_number("k", k, 1), whole_number("rv", rv, 0, 3)
    if k > (most := _GRAPHS[1].systematic * _LARGEST_Z):
        raise InputError(f"k must be at most {most:,}, which is one code block")
    if qm not in (1, 2, 4, 6, 8, 10):
        raise InputError(f"qm must be 1, 2, 4, 6, 8 or 10, the bits per symbol, not {qm}")
    n = _length(k, n, rate, qm)
    if n is None and bg is None:
        raise InputError("give n or rate, or else bg for the whole mother code")
    stated = {"bg": bg, "rv": rv or None, "qm": qm if qm > 1 else None, "z": z, "ncb": ncb}
    if bg is None:
        bg = _choose_graph(k, rate or Fraction(k, n or 1))
        # The rate asked for and the rate after rounding n may lie on different sides of the rule.
        stated["bg"] = bg if bg != _choose_graph(k, Fraction(k, n or 1)) else None
    table, graph = np.array(look_up("nr", bg=bg)[1]), _GRAPHS[bg]
    if z is not None and z not in _SET_OF_Z:
        nearest = min(_SET_OF_Z, key=lambda size: abs(size - (z or 0)))
        raise InputError(f"z must be one of the standard's 51 lifting sizes, such as {nearest}")
    if k > (most := graph.systematic * (z or _LARGEST_Z)):
        raise InputError(f"k must be at most {most:,} with bg={bg}" + (f" and z={z}" if z else ""))
    z = z or _choose_lifting(k, bg)
    blocks = graph.rows, graph.rows + graph.systematic
    fillers = np.arange(k, graph.systematic * z)
    shortest, full = (graph.systematic - _PUNCTURED_BLOCKS) * z + 1, (blocks[1] - _PUNCTURED_BLOCKS) * z
    ncb = full if ncb is None else whole_number("ncb", ncb, shortest, full)
    lap = _circular_buffer(graph, z, fillers, rv, ncb)
    n = n or len(lap) + -len(lap) % qm
    return _RateMatched(
        lift(table[:, 0], table[:, 1], table[:, 2 + _SET_OF_Z[z]], z, blocks),
        z,
        k,
        transmitted=np.resize(lap, n).reshape(qm, -1).T.ravel(),  # clause 5.4.2.2
        fillers=fillers,
        name=f"nr:k={k},n={n}" + "".join(f",{key}={value}" for key, value in stated.items() if value),
    )

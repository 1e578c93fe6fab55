"""One received frame, what is known about it, and what decoders make of it."""

import contextlib
import dataclasses
import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes import gf2
from tanner.codes.base import Code
from tanner.codes.ldpc import LDPCCode
from tanner.codes.turbo import TurboCode
from tanner.decoders.decoder import Decoder, as_llr
from tanner.decoders.result import AnyDecoder
from tanner.exact.decoder import ExactDecoder
from tanner.geometry.checks import DECODER_LIMIT, Checks
from tanner.geometry.graph import LiveGraph
from tanner.geometry.model import Model, combined_llr
from tanner.inputs import InputError, bit_frames, real_array
from tanner.simd import Array
from tanner.simulation.blocks import adopt

SMALL_SET = 30
"""A trapping set is small if neither a nor b is larger."""
_MOST_CANDIDATES = 1000


@dataclasses.dataclass(frozen=True, eq=False)
class Errors:
    """What is amiss in some decisions. Bits are an LDPC code's columns, or a turbo code's message bits."""

    wrong_bits: Array | None
    """The bits that are wrong or undecided. None without the sent word."""
    undecided_bits: Array
    unsatisfied_checks: Array | None
    """None for a turbo code."""
    trapping_set: tuple[int, int] | None = None
    """(a, b): the number of wrong bits, and of checks that meet an odd number of them."""
    kind: str | None = None
    """`codeword`, `stopping set`, `absorbing set` or `trapping set`."""

    @property
    def are_erasures(self) -> bool:
        """Some bits are undecided, and no others are known to be wrong."""
        undecided = len(self.undecided_bits)
        return undecided > 0 and (self.wrong_bits is None or len(self.wrong_bits) == undecided)

    @property
    def is_small(self) -> bool:
        return self.trapping_set is not None and max(self.trapping_set) <= SMALL_SET


@dataclasses.dataclass(frozen=True, eq=False)
class Attempt:
    """What one decoder made of the frame."""

    message: Array
    llr: Array
    """The posteriors, or ±1 from a decoder that gives none."""
    converged: bool
    iterations: int
    succeeded: bool
    """The message is the one sent or, if that is unknown, the decoder converged."""
    errors: Errors
    log_likelihood_ratio: float | None
    """If it ends in a wrong codeword: log P(received | that word) / P(received | the sent word)."""
    distance: int | None
    """If it ends in a wrong codeword: the number of sent bits in which the two differ."""

    @property
    def is_as_likely(self) -> bool:
        return self.log_likelihood_ratio is not None and self.log_likelihood_ratio >= 0


class Case:
    def __init__(self, code: Code, graph: LiveGraph | None, llr: ArrayLike, sent: ArrayLike | None) -> None:
        self.combined = combined_llr(code, llr)
        assert isinstance(code, LDPCCode | TurboCode)
        self.code, self.received = code, np.array(llr, np.float64).ravel()
        self.graph = graph
        self.wants_codeword = False
        """Whether success takes a whole codeword, and not only the message."""
        self.is_live = np.ones(code.k if graph is None else len(self.combined), bool)
        if graph:
            self.is_live[graph.idle_bits] = False
        self.message = None if sent is None else self._message_of(sent)
        self.bits = None if self.message is None else self.bits_of(self.message)

    def model(self, limit: float = DECODER_LIMIT) -> Model:
        if self.graph:
            return Model(self.combined / 2, Checks(self.graph.h, limit=limit))
        return Model.of(self.code, self.received)

    def codeword(self, message: Array) -> Array:
        """Every column of the codeword, or every position of the mother codeword."""
        words = self.code.codeword_words(message[None].astype(np.uint64))
        return (words & np.uint64(1)).astype(np.uint8).ravel()

    def bits_of(self, message: Array) -> Array:
        return self.codeword(message) if isinstance(self.code, LDPCCode) else message

    def message_in(self, bits: Array) -> Array:
        return bits[self.code.message_positions] if isinstance(self.code, LDPCCode) else bits

    def _message_of(self, sent: ArrayLike) -> Array:
        code, columns, given = self.code, len(self.combined), real_array("sent", sent)
        if given.size not in (code.k, code.n, columns) or given.shape[-1:] != (given.size,):
            raise InputError(
                f"sent must be the {code.k} message bits or the {code.n} sent, not of shape {given.shape}"
            )
        bits = bit_frames("sent", given, given.size).ravel().copy()
        if len(bits) == code.k != code.n:
            return bits
        places = code.transmitted if len(bits) == code.n else np.arange(columns)
        signs = np.zeros(columns)
        signs[places] = 1 - 2.0 * bits
        message: Array = (signs[code.message_positions] < 0).astype(np.uint8)
        if not signs[code.message_positions].all():
            certain = np.where(signs[code.transmitted] < 0, -np.inf, np.inf)
            message = self._recovered(certain)
        if (self.codeword(message)[places] != bits).any():
            raise InputError(f"sent is not a codeword of {code.name}")
        return message

    def _recovered(self, certain: Array) -> Array:
        """The message of a word whose message bits were not all sent."""
        out = Decoder(self.code, iterations=100).decode(certain)
        if not out.converged:
            with contextlib.suppress(InputError):
                out = ExactDecoder(self.code, max_seconds=10).decode(certain)
        if not out.converged:
            raise InputError(
                f"sent is not a codeword of {self.code.name}, or does not fix the message:"
                f" give the {self.code.k} message bits"
            )
        return out.message

    def unsatisfied(self, bits: Array) -> Array | None:
        return np.flatnonzero(self.graph.h @ bits & 1) if self.graph else None

    def only_mending(self, unsatisfied: Array) -> Array:
        """The bits of a few unsatisfied checks whose flips make a codeword, if just one set does."""
        assert self.graph
        h = self.graph.h
        candidates = np.unique(h[unsatisfied].indices)
        if len(unsatisfied) > SMALL_SET or len(candidates) > _MOST_CANDIDATES:
            return candidates[:0]
        columns = h[:, candidates]
        checks = np.flatnonzero(np.diff(columns.indptr))
        system = gf2.pack(np.column_stack([columns[checks].toarray() != 0, np.isin(checks, unsatisfied)]))
        if not np.array_equal(gf2.row_reduce(system, len(candidates) + 1), np.arange(len(candidates))):
            return candidates[:0]
        flips = gf2.unpack(system[: len(candidates)], len(candidates) + 1)[:, -1]
        return np.compress(flips, candidates)

    def is_wrong(self, llr: Array, bits: Array) -> Array:
        is_wrong: Array = ((bits != self.bits) | (llr == 0)) & self.is_live
        return is_wrong

    def errors(self, llr: Array, bits: Array | None = None) -> Errors:
        bits = (llr < 0).view(np.uint8) if bits is None else bits
        undecided, unsatisfied = np.flatnonzero((llr == 0) & self.is_live), self.unsatisfied(bits)
        if self.bits is None:
            return Errors(None, undecided, unsatisfied)
        is_wrong = self.is_wrong(llr, bits)
        wrong = np.flatnonzero(is_wrong)
        if not self.graph or not len(wrong):
            return Errors(wrong, undecided, unsatisfied)
        h = self.graph.h
        meetings = h @ is_wrong.view(np.uint8)
        is_odd = meetings & 1
        if len(undecided) == len(wrong) and not (meetings == 1).any():
            kind = "stopping set"
        elif not is_odd.any():
            kind = "codeword"
        else:
            kind = "absorbing set" if ((1 - 2 * is_odd) @ h)[wrong].min() > 0 else "trapping set"
        return Errors(wrong, undecided, unsatisfied, (len(wrong), int(is_odd.sum())), kind)

    def is_sent(self, llr: Array) -> bool:
        """Whether these posteriors give the message sent or, if that is unknown, an LDPC codeword."""
        if self.message is not None:
            is_right = np.array_equal(self.message_in(llr < 0), self.message)
            if not (is_right and self.wants_codeword):
                return is_right
        unsatisfied = self.unsatisfied((llr < 0).view(np.uint8))
        return unsatisfied is not None and not len(unsatisfied) and bool(self.message_in(llr).all())

    def log_likelihood_ratio(self, message: Array, other: Array) -> float:
        """log P(received | message) / P(received | other). Certainties that rule out both make it a tie."""
        word = self.codeword(message)
        support = (self.combined * (1 - 2.0 * word))[word != self.codeword(other)]
        with np.errstate(invalid="ignore"):
            ratio = float(support.sum())
        rounding = 1e-12 * np.abs(support[np.isfinite(support)]).sum()
        return 0.0 if math.isnan(ratio) or abs(ratio) <= rounding else ratio

    @functools.cached_property
    def _rounded(self) -> Array:
        return as_llr(self.received[None], self.code.n)

    def attempt(self, decoder: AnyDecoder) -> Attempt:
        has_soft_output = type(decoder).__module__.startswith("tanner.")
        options: dict[str, Any] = {"soft": True} if has_soft_output else {}
        returned = decoder.decode(self._rounded.copy(), **options)
        out = adopt(returned, 1, self.code.k)
        message, converged = out.message[0], bool(out.converged[0])
        word = getattr(returned, "codeword", None) if has_soft_output else None
        bits = self.bits_of(message) if word is None else word[0]
        llr = returned.llr[0] if has_soft_output else 1 - 2.0 * bits
        errors = self.errors(llr, bits)
        is_right = converged if self.message is None else np.array_equal(message, self.message)
        ratio = distance = None
        is_whole = errors.unsatisfied_checks is None or not len(errors.unsatisfied_checks)
        succeeded = is_right and (is_whole or not self.wants_codeword)
        if self.message is not None and not is_right and is_whole and self.message_in(llr).all():
            ratio = self.log_likelihood_ratio(message, self.message)
            distance = int(np.count_nonzero(self.code.encode(message ^ self.message)))
            # Every turbo message has a codeword, but only a decoder that converged has chosen it.
            if ratio < 0 and not converged:
                ratio = distance = None
        return Attempt(message, llr, converged, int(out.iterations[0]), succeeded, errors, ratio, distance)

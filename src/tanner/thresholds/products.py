"""Which messages to multiply, pair by pair, to get what every node sends.

The same plan serves bits, whose product is the convolution ⊛, and checks, whose product is ⊠.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tanner.simd import Array


class Plan(NamedTuple):
    """Registers hold the incoming messages, then the empty product, then the result of each step."""

    steps: Array
    """The two registers that each step multiplies."""
    results: Array
    """The registers that hold what was asked for."""


class _Planner:
    def __init__(self, messages: int) -> None:
        self.empty = messages
        self.registers: dict[tuple[int, int], int] = {}

    def times(self, a: int, b: int) -> int:
        if self.empty in (a, b):
            return a + b - self.empty
        return self.registers.setdefault((min(a, b), max(a, b)), self.empty + 1 + len(self.registers))

    def power(self, a: int, exponent: int) -> int:
        if exponent == 0:
            return self.empty
        if exponent % 2:
            return self.times(self.power(a, exponent - 1), a)
        half = self.power(a, exponent // 2)
        return self.times(half, half)

    def leave_one_out(self, ports: Sequence[tuple[int, int]]) -> list[int]:
        whole = [self.power(*port) for port in ports] if len(ports) > 1 else []
        before = itertools.accumulate(whole[:-1], self.times, initial=self.empty)
        after = [*itertools.accumulate(whole[:0:-1], self.times, initial=self.empty)][::-1]
        return [
            functools.reduce(self.times, (left, self.power(source, count - 1), right))
            for left, (source, count), right in zip(before, ports, after, strict=True)
        ]

    def plan(self, results: Sequence[int]) -> Plan:
        return Plan(np.array([*self.registers], np.int64).reshape(-1, 2), np.array(results))


def plans(messages: int, nodes: Sequence[Sequence[tuple[int, int]]]) -> tuple[Plan, Plan]:
    """For nodes given as (message, count) pairs: what each pair sends, without and with the totals."""
    planner = _Planner(messages)
    outgoing = [planner.leave_one_out(ports) for ports in nodes]
    flat = [*itertools.chain(*outgoing)]
    without_totals = planner.plan(flat)
    totals = [planner.times(sent[0], ports[0][0]) for sent, ports in zip(outgoing, nodes, strict=True)]
    return without_totals, planner.plan(flat + totals)

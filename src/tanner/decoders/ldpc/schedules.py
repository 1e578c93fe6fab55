"""The order in which messages are renewed. Each schedule serves every rule and every layout."""

from typing import Any, Self

import numpy as np

from tanner.decoders.ldpc.graph import UNROLLED, Graph
from tanner.decoders.ldpc.rule import Rule
from tanner.simd import Struct, Vec, Vectors, Word, from_bits, kernel, on_stack, select


class Schedule(Struct):
    """The messages of one vector of lanes. `fresh` lanes have just been admitted, and have none yet."""

    rule: Rule
    graph: Graph
    messages: Vectors
    posteriors: Vectors
    channel: Vectors
    inputs: Vectors
    """Of the check in hand, as are the notes."""
    notes: Vectors

    @classmethod
    def make(cls, rule: Rule, graph: Graph, lanes: int) -> Self:
        widest = int(np.diff(graph.check_starts).max(initial=0))
        counts = graph.check_starts[-1], graph.slots, graph.slots * (cls is Flooding), widest, widest
        return cls(
            rule, graph, *(Vectors.full(int(count), lanes, rule.dtype, rule.silent) for count in counts)
        )

    def admit(self, slot: int, fresh: Vec, channel: Vec) -> None:
        raise NotImplementedError

    def iterate(self, fresh: Word) -> None:
        raise NotImplementedError

    def belief(self, slot: int) -> Vec:
        raise NotImplementedError

    def belief_on(self, edge: int) -> Vec:
        raise NotImplementedError

    def deliver(self, edge: int, incoming: Vec, old: Vec, new: Vec) -> None:
        raise NotImplementedError

    def llr(self, slot: int) -> Vec:
        raise NotImplementedError


@kernel
def _update_checks(schedule: Schedule, fresh_lanes: Word) -> None:
    rule, graph, messages = schedule.rule, schedule.graph, schedule.messages
    fresh = from_bits(fresh_lanes, messages.lanes)
    inputs = on_stack(schedule.inputs, UNROLLED) if graph.check_degree else schedule.inputs
    notes = on_stack(schedule.notes, UNROLLED) if graph.check_degree else schedule.notes
    for check in range(graph.checks):
        first, degree = graph.check_edges(check)
        state = rule.begin(messages[first])
        for j in range(degree):
            old = select(fresh, rule.silent, messages[first + j])
            incoming = graph.where_present(
                first + j, rule.extrinsic(schedule.belief_on(first + j), old), rule.certain
            )
            inputs[j] = incoming
            state = rule.absorb(state, incoming, notes, j)
        answer = rule.turn(state, degree)
        for back in range(degree):
            j = degree - 1 - back
            answer, new = rule.reply(answer, inputs[j], notes, j)
            old = select(fresh, rule.silent, messages[first + j])
            schedule.deliver(first + j, inputs[j], old, graph.where_present(first + j, new, rule.silent))


class Layered(Schedule):
    """Each check, in order, updates its variables' posteriors before the next one reads them."""

    def admit(self, slot: int, fresh: Vec, channel: Vec) -> None:
        self.rule.enter(self.posteriors, slot, fresh, channel)

    def iterate(self, fresh: Word) -> None:
        _update_checks(self, fresh)

    def belief(self, slot: int) -> Vec:
        return self.rule.kept_belief(self.posteriors, slot)

    def belief_on(self, edge: int) -> Vec:
        return self.rule.read(self.graph, self.posteriors, edge)

    def deliver(self, edge: int, incoming: Vec, old: Vec, new: Vec) -> None:
        self.messages[edge] = self.rule.revise(self.graph, self.posteriors, edge, incoming, old, new)

    def llr(self, slot: int) -> Vec:
        return self.rule.llr_of(self.rule.kept_total(self.posteriors, slot))


class Flooding(Schedule):
    """All checks answer from the same posteriors, and then all posteriors are renewed."""

    def admit(self, slot: int, fresh: Vec, channel: Vec) -> None:
        self.channel[slot] = select(fresh, channel, self.channel[slot])
        self.posteriors[slot] = select(
            fresh, self.rule.summary(self.rule.total_of(channel)), self.posteriors[slot]
        )

    def iterate(self, fresh: Word) -> None:
        _update_checks(self, fresh)
        _update_variables(self)

    def belief(self, slot: int) -> Vec:
        return self.posteriors[slot]

    def belief_on(self, edge: int) -> Vec:
        return self.graph.read(self.posteriors, edge)

    def deliver(self, edge: int, incoming: Vec, old: Vec, new: Vec) -> None:
        self.messages[edge] = new

    def total(self, slot: int) -> Any:
        first, degree = self.graph.variable_edges(slot)
        total = self.rule.total_of(self.channel[slot])
        for j in range(degree):
            total = self.rule.include(total, self.graph.message_to_variable(self.messages, first + j), j)
        return total

    def llr(self, slot: int) -> Vec:
        return self.rule.llr_of(self.total(slot))


@kernel
def _update_variables(schedule: Flooding) -> None:
    for slot in range(schedule.graph.slots):
        schedule.posteriors[slot] = schedule.rule.summary(schedule.total(slot))


SCHEDULES: dict[str, type[Schedule]] = {"layered": Layered, "flooding": Flooding}

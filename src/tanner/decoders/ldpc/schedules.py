"""The order in which messages are renewed. Each schedule serves every rule and every layout."""

from typing import Any, Self

import numpy as np

from tanner.decoders.ldpc.graph import UNROLLED, Graph
from tanner.decoders.ldpc.rule import Rule
from tanner.simd import Struct, Vec, Vectors, Word, from_bits, inlined, keep_rolled, kernel, on_stack, select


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
        widest = int(np.diff(graph.check_starts).max(initial=1))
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


@inlined
def _hear(schedule: Schedule, fresh: Vec, edge: int, state: Any) -> tuple[Any, Vec, Vec]:
    rule = schedule.rule
    old = select(fresh, rule.silent, schedule.messages[edge])
    incoming = schedule.graph.where_present(edge, rule.extrinsic(schedule.belief_on(edge), old), rule.certain)
    return rule.absorb(state, incoming), incoming, rule.note(state, incoming)


@inlined
def _answer(schedule: Schedule, fresh: Vec, edge: int, answer: Any, incoming: Vec, note: Vec) -> Any:
    rule = schedule.rule
    answer, new = rule.reply(answer, incoming, note)
    old = select(fresh, rule.silent, schedule.messages[edge])
    schedule.deliver(edge, incoming, old, schedule.graph.where_present(edge, new, rule.silent))
    return answer


@kernel
def _update_checks(schedule: Schedule, fresh_lanes: Word) -> None:
    """A check's first inputs stay in registers, and any more go through memory."""
    rule, graph, inputs, notes = schedule.rule, schedule.graph, schedule.inputs, schedule.notes
    fresh = from_bits(fresh_lanes, inputs.lanes)
    near_inputs, near_notes = on_stack(inputs, UNROLLED), on_stack(notes, UNROLLED)
    for check in range(graph.checks):
        first, degree = graph.check_edges(check)
        state = rule.begin(inputs[0])
        for j in range(UNROLLED):
            if j < degree:
                state, near_inputs[j], near_notes[j] = _hear(schedule, fresh, first + j, state)
        for j in range(UNROLLED, degree):
            keep_rolled()
            state, inputs[j], note = _hear(schedule, fresh, first + j, state)
            if rule.notes_state:
                notes[j] = note
        answer = rule.turn(state, degree)
        for j in range(degree - 1, UNROLLED - 1, -1):
            keep_rolled()
            note = notes[j] if rule.notes_state else rule.note(state, inputs[j])
            answer = _answer(schedule, fresh, first + j, answer, inputs[j], note)
        for j in range(UNROLLED - 1, -1, -1):
            if j < degree:
                answer = _answer(schedule, fresh, first + j, answer, near_inputs[j], near_notes[j])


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
            keep_rolled()
            total = self.rule.include(total, self.graph.message_to_variable(self.messages, first + j), j)
        return total

    def llr(self, slot: int) -> Vec:
        return self.rule.llr_of(self.total(slot))


@kernel
def _update_variables(schedule: Flooding) -> None:
    for slot in range(schedule.graph.slots):
        schedule.posteriors[slot] = schedule.rule.summary(schedule.total(slot))


SCHEDULES: dict[str, type[Schedule]] = {"layered": Layered, "flooding": Flooding}

"""An explanation in words."""

import textwrap
from collections.abc import Iterable

import numpy as np

from tanner.geometry import verdict
from tanner.geometry.case import SMALL_SET, Attempt, Errors
from tanner.geometry.orbit import WINDOW
from tanner.geometry.spectrum import ABOUT_ZERO, Spectrum
from tanner.simd import Array
lazy from tanner.geometry.explanation import Explanation

_WIDTH = 100
_LISTED = 30


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def _listed(values: Array) -> str:
    more = f" and {len(values) - _LISTED:,} more" if len(values) > _LISTED else ""
    return " ".join(map(str, values[:_LISTED])) + more


def _sentences(parts: Iterable[str | None]) -> str:
    return " ".join(part for part in parts if part)


def _radius(spectrum: Spectrum) -> str:
    return "about 0" if spectrum.radius < ABOUT_ZERO else f"{spectrum.radius:.4g}"


def _set(errors: Errors) -> str | None:
    """The wrong bits, as a noun."""
    if errors.wrong_bits is None or not len(errors.wrong_bits):
        return None
    if errors.trapping_set is None:
        return _count(
            len(errors.wrong_bits), f"{'undecided' if errors.are_erasures else 'wrong'} message bit"
        )
    a, b = errors.trapping_set
    if errors.kind == "stopping set":
        return f"a stopping set of {_count(a, 'erased bit')}"
    if errors.kind == "codeword":
        return f"a codeword of weight {a:,}"
    return (
        f"the ({a}, {b}) {errors.kind} of bits {_listed(errors.wrong_bits)}"
        if errors.is_small
        else f"{_count(a, 'wrong bit')} and {_count(b, 'unsatisfied check')}"
    )


def _outcome(why: Explanation, attempt: Attempt) -> str:
    after = f" after {_count(attempt.iterations, 'iteration')}" if attempt.iterations else ""
    if attempt.succeeded:
        return ("converged" if why.evidence.case.message is None else "the sent word") + after
    if attempt.distance is not None:
        return f"a wrong codeword{after}"
    errors = attempt.errors
    counts = [
        (errors.wrong_bits, "wrong or undecided bit" if len(errors.undecided_bits) else "wrong bit"),
        (errors.unsatisfied_checks, "unsatisfied check"),
    ]
    if errors.are_erasures:
        counts = [(errors.undecided_bits, "undecided bit")]
    known = ", ".join(_count(len(values), name) for values, name in counts if values is not None)
    return (known or "not converged") + after


def _decoded(why: Explanation) -> list[str | None]:
    own = why.decoded
    text = f"The decoder returned the sent message after {_count(own.iterations, 'iteration')}."
    if not why.evidence.case.message_in(own.llr).all():
        return [text, "That was luck: some message bits were undecided, and a tie decides 0."]
    return [text, None if own.converged or not why.evidence.rivals.is_bp else "It had not converged."]


def _converged(why: Explanation) -> list[str | None]:
    return [
        f"The decoder reached a codeword after {_count(why.decoded.iterations, 'iteration')}.",
        "Without the sent word it cannot be known whether that is the right one.",
    ]


def _too_few_iterations(why: Explanation) -> list[str | None]:
    own, longer = why.decoded, why.evidence.longer
    result = "converges" if why.evidence.case.message is None else "returns the sent word"
    return [
        f"The decoder stopped after {_count(own.iterations, 'iteration')}"
        + (", wrongly sure that it was done." if own.converged else "."),
        f"Given {longer.iterations:,} it {result}.",
    ]


def _arithmetic(why: Explanation) -> list[str | None]:
    evidence, left = why.evidence, _set(why.errors)
    exact = evidence.exact if evidence.exact.succeeded else evidence.exact_longer
    cause = "the decoder's arithmetic" if evidence.rivals.is_bp else "this decoder"
    result = "converges" if evidence.case.message is None else "returns the sent word"
    text = [
        f"The frame is lost to {cause}: exact BP {result} after {_count(exact.iterations, 'iteration')}.",
        left and f"The decoder is left with {left}.",
    ]
    if evidence.longer.succeeded:
        text.append(f"It would also succeed given {_count(evidence.longer.iterations, 'iteration')}.")
    return text


def _who(why: Explanation) -> str:
    return "BP" if why.evidence.rivals.is_exact else "Exact BP fails too: it"


def _unclipped(why: Explanation) -> str | None:
    if why.iterations_unclipped is None:
        return None
    return (
        "Messages are at their cap, an LLR of 43. With a cap of 600 BP succeeds after"
        f" {_count(why.iterations_unclipped, 'iteration')}."
    )


def _stuck(why: Explanation) -> list[str | None]:
    errors, spectrum = why.evidence.case.errors(why.llr), why.spectrum
    assert spectrum is not None
    place = "a stable fixed point" if spectrum.is_stable else "a fixed point"
    if errors.wrong_bits is not None:
        state = _set(errors)
    elif errors.are_erasures:
        state = _count(len(errors.undecided_bits), "undecided bit")
    elif errors.unsatisfied_checks is not None:
        state = _count(len(errors.unsatisfied_checks), "unsatisfied check")
    else:
        state = "bits that it is unsure of, which may be right or wrong"
    text: list[str | None] = [f"{_who(why)} is stuck at {place}, with {state}."]
    if errors.are_erasures:
        text.append("The messages say nothing about those bits.")
    elif not spectrum.is_stable and spectrum.operator == "flooding":
        text.append("The decoder's schedule holds it there, although it is unstable under flooding.")
    elif errors.trapping_set and errors.trapping_set[0] > SMALL_SET:
        text.append("That is no small trapping set: the frame is too noisy for BP.")
    if why.evidence.orbit.escapes:
        return [*text, "It is a close call: in float64 the run misses that point, and decodes the frame."]
    return [*text, "More iterations do not help.", _unclipped(why)]


def _oscillating(why: Explanation) -> list[str | None]:
    orbit, spectrum = why.evidence.orbit, why.spectrum
    assert spectrum is not None
    text: list[str | None] = [
        f"{_who(why)} oscillates around an unstable fixed point, with spectral radius {_radius(spectrum)}.",
        None
        if orbit.escapes
        else f"In the last {WINDOW} of {orbit.iterations:,} iterations,"
        f" {_count(len(orbit.flipping_bits), 'bit')} changed sides.",
    ]
    if why.evidence.case.is_sent(why.llr):
        text.append("That fixed point has the sent message." if why.wrong_bits is not None else None)
    elif (wrong := why.evidence.case.errors(why.llr).wrong_bits) is not None:
        text.append(f"That fixed point is wrong too, in {_count(len(wrong), 'bit')}.")
    return [*text, _unclipped(why)]


def _wrong_codeword(why: Explanation) -> list[str | None]:
    ending, ratio = why.evidence.wrong_codeword, why.log_likelihood_ratio
    assert ending is not None and ratio is not None
    who = "The decoder" if ending is why.decoded else f"Given {ending.iterations:,} iterations, exact BP"
    text: list[str | None] = [
        f"{who} ends in a wrong codeword, {_count(ending.distance or 0, 'bit')} from the sent one."
    ]
    if ratio > 0:
        text.append(f"It is more likely than the sent word, by {ratio:.3g} nats, so no decoder could help.")
    elif ratio == 0:
        text.append("It is exactly as likely as the sent word, so any decoder has to guess.")
    else:
        text.append(f"It is less likely than the sent word, by {-ratio:.3g} nats.")
    return text


def _unexplained(why: Explanation) -> list[str | None]:
    wanders = f"Exact BP does not settle in {why.evidence.rivals.patience:,} iterations"
    if why.evidence.orbit.has_settled:
        seen = "Exact BP in float64 settles where the decoder does not, so rounding steers this frame."
    elif why.equilibrium is None:
        seen = f"{wanders}, and no fixed point was found for it to circle."
    else:
        seen = f"{wanders}, yet the fixed point found near its orbit is stable."
    return ["The evidence fits no verdict.", seen]


_SUMMARIES = {
    verdict.DECODED: _decoded,
    verdict.CONVERGED: _converged,
    verdict.TOO_FEW_ITERATIONS: _too_few_iterations,
    verdict.ARITHMETIC: _arithmetic,
    verdict.STUCK: _stuck,
    verdict.OSCILLATING: _oscillating,
    verdict.WRONG_CODEWORD: _wrong_codeword,
    verdict.UNEXPLAINED: _unexplained,
}


def _optimum(why: Explanation) -> str | None:
    """What the maximum-likelihood decoder adds."""
    optimal, own, case = why.optimal, why.decoded, why.evidence.case
    if optimal is None or why.verdict == verdict.DECODED or (why.log_likelihood_ratio or 0) > 0:
        return None
    if why.verdict == verdict.CONVERGED:
        gap = case.log_likelihood_ratio(optimal.message, own.message)
        if gap > 0:
            return f"It is not the most likely codeword: another is more likely by {gap:.3g} nats."
        return "No codeword is more likely."
    if case.message is None or case.wants_codeword or why.log_likelihood_ratio == 0:
        return None
    if not why.optimal_fails:
        return "The maximum-likelihood decoder returns the sent message."
    return f"Even the maximum-likelihood decoder {'fails' if optimal.converged else 'has to guess'}."


def _doubts_about_input(why: Explanation) -> str | None:
    case = why.evidence.case
    if case.message is None:
        return None
    support = case.combined * (1 - 2.0 * case.codeword(case.message))
    against, heard = (
        np.count_nonzero(support < 0),
        np.count_nonzero(support[np.unique(case.code.transmitted)]),
    )
    if against > heard / 2 + 2 * heard**0.5:
        return f"{against / heard:.0%} of the LLRs oppose the sent word: a positive LLR must mean bit 0."
    if ruled_out := int(np.count_nonzero(support == -np.inf)):
        return f"The sent word is ruled out by {_count(ruled_out, 'infinite LLR')}."
    return None


def _returns(why: Explanation) -> str | None:
    errors = why.evidence.orbit.returns_to
    if errors is None or errors.unsatisfied_checks is None:
        return None
    place = _set(errors) or f"the unsatisfied checks {_listed(errors.unsatisfied_checks)}"
    return f"It keeps returning to {place}."


def summary(why: Explanation) -> str:
    text = _SUMMARIES[why.verdict](why)
    if why.evidence.case.wants_codeword:
        text.append("The decoder's message bits are all right, so a simulation counts no error.")
    if why.verdict in (verdict.OSCILLATING, verdict.UNEXPLAINED):
        text.append(_returns(why))
        if why.evidence.orbit.escapes:
            text.append("Rounding steers the orbit: in float64 it happens to escape, and decodes the frame.")
        elif why.evidence.orbit.damping_decodes:
            text.append("Damped or extrapolated iterations from the middle of its orbit decode the frame.")
    return _sentences([*text, _optimum(why), _doubts_about_input(why)])


def _experiments(why: Explanation) -> dict[str, str]:
    evidence, errors = why.evidence, why.errors
    rows = {"decoder": _outcome(why, why.decoded)}
    if why.verdict in verdict.FAILURES:
        if evidence.rivals.is_bp:
            rows["more iterations"] = _outcome(why, evidence.longer)
        if not evidence.rivals.is_exact:
            rows["exact BP"] = _outcome(
                why, evidence.exact if evidence.exact.succeeded else evidence.exact_longer
            )
    lists = {
        "undecided bits" if errors.are_erasures else "wrong bits": errors.wrong_bits,
        "suspect bits": why.suspect_bits if errors.wrong_bits is None else None,
        "unsatisfied checks": None if errors.are_erasures else errors.unsatisfied_checks,
    }
    rows |= {name: _listed(values) for name, values in lists.items() if values is not None and len(values)}
    if errors.trapping_set and not errors.are_erasures:
        rows["(a, b)"] = f"{errors.trapping_set}" + (f" {errors.kind}" if errors.is_small else "")
    if errors.is_small and errors.wrong_bits is not None and (lifting := getattr(why.code, "lifting", None)):
        blocks = np.sort(lifting.columns.locate(errors.wrong_bits)[0])
        rows["their block columns"] = f"{_listed(blocks)} (circulants of size {lifting.columns.z})"
    return rows


def _stability(spectrum: Spectrum) -> dict[str, str]:
    notes = ["stable" if spectrum.is_stable else "unstable"]
    notes += ["under flooding"] * (spectrum.operator == "flooding")
    rows = {"spectral radius": f"{_radius(spectrum)}, {' '.join(notes)}"}
    if spectrum.method == "power":
        rows["spectral radius"] += " (estimated from power steps)"
    elif not spectrum.is_stable:
        modes = "it" if spectrum.has_every_unstable_mode else "the leading modes"
        rows["damping"] = (
            "none stabilises it: an eigenvalue has a real part of 1 or more"
            if spectrum.damping_limit is None
            else f"below {spectrum.damping_limit:.2g} stabilises {modes}, best at {spectrum.best_damping:.2g}"
        )
    return rows


def _fixed_point(why: Explanation) -> dict[str, str]:
    point, orbit = why.equilibrium, why.evidence.orbit
    if point is None or why.spectrum is None:
        return {"fixed point": f"none: {orbit.reason}"}
    how = (
        f"reached within {_count(orbit.iterations, 'iteration')}" if orbit.has_settled else "found by search"
    )
    rows = {
        "fixed point": f"{how}; m-condition to {point.m_residual:.0e}, e-condition to {point.e_residual:.0e}"
    }
    rows |= _stability(why.spectrum)
    if why.free_energy is not None:
        rows["free energy"] = f"{why.free_energy:.6f} nats"
    if hessian := why.hessian:
        signs = hessian.signature and "; {:,} positive, {:,} negative, {:,} zero".format(*hessian.signature)
        rows["Hessian of F"] = f"eigenvalues from {hessian.lowest:.3g} to {hessian.highest:.3g}{signs or ''}"
    if correction := why.correction:
        things = "bits" if correction.form == "covariance" else "checks"
        pairs = " ".join(f"({a},{b})" for a, b in correction.pairs[:5])
        has_choice = pairs and (things == "bits" or not point.model.is_turbo)
        source = f", most from the pairs of {things} {pairs}" if has_choice else ""
        rows["second-order error"] = f"norm {correction.norm:.3g} in the {correction.form} form{source}"
        if not pairs and not point.model.is_turbo and not len(point.overlapping_pairs):
            rows["second-order error"] = "0, as the matrix has no 4-cycles: the error is of higher order"
    if why.loop_weight is not None:
        rows["loop weight"] = f"{why.loop_weight:.3g}"
    for reason in dict.fromkeys(why.absent.values()):
        names = ", ".join(name.replace("_", " ") for name, each in why.absent.items() if each == reason)
        rows["absent"] = _sentences([rows.get("absent"), f"{names}: {reason}."])
    return rows


def evidence(why: Explanation) -> dict[str, str]:
    rows = _experiments(why) | _fixed_point(why)
    if why.exact:
        means = {"BP": np.tanh(why.llr / 2), "corrected BP": why.corrected}
        gaps = (
            f"{np.linalg.norm(eta - why.exact.magnetisation):.3g} for {name}"
            for name, eta in means.items()
            if eta is not None
        )
        rows["error of the means"] = f"norm {', '.join(gaps)}, against exact MAP"
    return rows


def page(why: Explanation) -> str:
    rows = evidence(why)
    margin = max(map(len, rows)) + 2
    lines = [
        textwrap.fill(text, _WIDTH, initial_indent=name.ljust(margin), subsequent_indent=" " * margin)
        for name, text in rows.items()
    ]
    return "\n".join([f"Verdict: {why.verdict}", textwrap.fill(summary(why), _WIDTH), "", *lines])

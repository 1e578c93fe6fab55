"""The parts of a report that need no simulation."""

from tanner.plots import convergence
from tanner.plots.code_structure import structure
from tanner.plots.gexit_curves import entropy_bounds, maxwell
from tanner.studies.report.page import Part, Table
from tanner.studies.report.study import Study, command, sentence
from tanner.thresholds.exit import exit_chart
from tanner.thresholds.gexit import gexit
from tanner.thresholds.limits import threshold

_NAMES = {"n": "Bits sent, n", "k": "Message bits, k", "four_cycles": "4-cycles"}
_SAID_ELSEWHERE = ("code",)
_MOST_DEGREES = 16


def _fact(value: object) -> str:
    match value:
        case dict() if len(value) > _MOST_DEGREES:
            return f"{len(value)} different ones, from {min(value):,} to {max(value):,}"
        case dict():
            return ", ".join(f"{degree} (×{count:,})".replace(" ", "\xa0") for degree, count in value.items())
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.4g}"
    return "none" if value is None else str(value)


def structure_part(study: Study, part: Part) -> None:
    code = study.code
    part.commands = [command("info", study.source)]
    part.facts = {
        _NAMES.get(name, name.replace("_", " ").capitalize()): _fact(value)
        for name, value in code.describe().items()
        if name not in _SAID_ELSEWHERE
    }
    caption = "The ones of the parity-check matrix." if code.family == "ldpc" else "The interleaver."
    part.add_figure(caption, structure, code)


def thresholds_part(study: Study, part: Part) -> None:
    part.commands = [study.command("threshold")]
    part.findings["Shannon limit"] = study.level(study.shannon)
    limits = study.limits = threshold(study.code, study.channel, seed=study.seed)
    part.findings["BP threshold"] = study.level(study.expected_waterfall)
    part.paragraphs = [
        "With more noise than its threshold, BP fails on ever longer codes of this kind. Past the MAP"
        " threshold every decoder does, and past the Shannon limit every code of this rate.",
    ]
    part.facts = {
        "Ensemble": limits.ensemble,
        "Rate": f"{limits.rate:.4g} true, {limits.design_rate:.4g} by design",
    }
    digits = 4 if limits.method == "sampling" else 5
    named = {
        "BP threshold": (limits.bp, limits.bp_ebn0),
        "MAP threshold, upper bound": (limits.map_upper, limits.map_upper_ebn0),
        "Shannon limit": (limits.shannon, limits.shannon_ebn0),
        "Stability limit": (limits.stability, limits.stability_ebn0),
    }
    rows = [
        [name, f"{noise:#.{digits}g}", *([] if ebn0 is None else [study.level(ebn0)])]
        for name, (noise, ebn0) in named.items()
        if noise is not None
    ]
    part.table = Table(["Limit", *(["p"] if study.kind == "p" else ["σ", "Eb/N0"])], rows)
    if limits.method == "sampling":
        part.notes.append(f"The BP threshold is sampled: its 95% interval is ± {limits.bp_error:.2g}.")
        chart = exit_chart(study.code, study.channel, noise=limits.bp, seed=study.seed)
        part.add_panel(
            "The EXIT chart at the threshold, with one frame's path.", convergence.exit_chart, chart
        )
        part.commands = [study.command("threshold", plot="exit.pdf")]
    if limits.map_reason:
        part.notes.append(sentence(f"there is no MAP bound: {limits.map_reason}"))


def gexit_part(study: Study, part: Part) -> None:
    channel = study.channel
    if study.code.family == "turbo" and channel != "bec":
        channel = "bec"
        part.paragraphs.append(
            "A turbo code's GEXIT curve is exact only on the erasure channel, which is shown here."
        )
    part.commands = [command("gexit", study.source, channel=channel, plot="gexit.pdf")]
    curves = gexit(study.code, channel)
    part.paragraphs.append(
        f"The area under the MAP curve is the design rate, {curves.limits.design_rate:.4g}. The BP curve lies"
        f" on or above it, with the area {curves.area:.4g}."
    )
    part.add_panel(
        "The BP curve, and the Maxwell construction that bounds the MAP threshold.", maxwell, curves
    )
    part.add_panel("Bounds on what even the optimal decoder cannot know.", entropy_bounds, curves)

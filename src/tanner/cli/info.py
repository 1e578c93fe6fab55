"""`tanner info`."""

from typing import Annotated

from typer import Argument

import tanner
from tanner.cli import options
from tanner.cli.output import announcing_compilation, print_facts, print_json
lazy from tanner.formats.families import FAMILIES


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{count} of degree {degree}" for degree, count in value.items())
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def _list_families(as_json: bool) -> None:
    if as_json:
        listed = [
            {"family": name, "example": f"{name}:{family.example}", "summary": family.summary}
            for name, family in FAMILIES.items()
        ]
        print_json({"families": listed})
        return
    print("A CODE is a matrix file, or a spec like one of these.")
    for name, family in FAMILIES.items():
        print(f"\n{name}:{family.example}\n    {family.summary}")


def info(
    code: Annotated[
        str | None, Argument(metavar="[CODE]", help="A matrix file, or a spec such as wifi:n=648,rate=5/6.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show a code's size, rate, degrees and short cycles. With no code, list the families."""
    if code is None:
        _list_families(as_json)
        return
    with announcing_compilation():
        facts = tanner.code(code).describe()
    if as_json:
        print_json(facts)
    else:
        print_facts(
            {name.replace("four_", "4-").replace("_", " "): _text(value) for name, value in facts.items()}
        )

"""`tanner info`."""

import tanner
from tanner.cli import options
from tanner.cli.output import announcing_compilation, print_facts, print_json


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{count} of degree {degree}" for degree, count in value.items())
    if isinstance(value, float):
        return f"{value:.6g}"
    return "none" if value is None else str(value)


def info(code: options.Code, as_json: options.Json = False) -> None:
    """Show a code's size, rate, degrees and short cycles."""
    with announcing_compilation():
        facts = tanner.code(code).describe()
    if as_json:
        print_json(facts)
    else:
        print_facts(
            {name.replace("four_", "4-").replace("_", " "): _text(value) for name, value in facts.items()}
        )

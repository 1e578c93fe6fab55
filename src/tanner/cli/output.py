"""What every command prints in the same way."""

import contextlib
import json
import math
import sys
from collections.abc import Iterator, Mapping
from typing import Any

lazy from tanner.simd import compile_listeners


def _plain(value: Any) -> Any:
    """Arrays as lists, and what JSON cannot hold as null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(facts: Mapping[str, Any]) -> None:
    print(json.dumps(_plain(facts), indent=2))


def print_facts(facts: Mapping[str, str]) -> None:
    width = max(map(len, facts))
    for name, text in facts.items():
        print(f"{name:{width}}  {text}")


@contextlib.contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say so, once, if a kernel has to be compiled."""
    said = False

    def announce() -> None:
        nonlocal said
        if not said:
            said = True
            print("Compiling kernels for this CPU. Later runs reuse them.", file=sys.stderr, flush=True)

    compile_listeners.append(announce)
    try:
        yield
    finally:
        compile_listeners.remove(announce)

"""The `turbo:` spec, and interleaver files."""

import os
from fractions import Fraction
from pathlib import Path

import numpy as np

from tanner.codes import interleavers
from tanner.codes.turbo import TurboCode
from tanner.formats.text import Tokens, naming, read_text
from tanner.inputs import InputError
from tanner.simd import Array

_SETTINGS_OF = {"random": {"seed"}, "s-random": {"seed", "spread"}, "qpp": {"f1", "f2"}}


def read_interleaver(path: str | os.PathLike[str]) -> Array:
    """The permutation in a text file, which may count from 0 or from 1. AFF3CT's header is allowed.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "order.txt").write_text("3 1 4 2")
    ...     read_interleaver(Path(folder, "order.txt"))
    array([2, 0, 3, 1])
    """
    path = Path(path)
    with naming(path):
        values = Tokens(read_text(path)).values
        if values[:2].tolist() == [1, len(values) - 2] and 1 in values[2:]:
            values = values[2:]
        return interleavers.checked(values - (values.min() == 1))


def _interleaver(kind: str, k: int | None, settings: dict[str, int]) -> Array:
    if unused := sorted(settings.keys() - _SETTINGS_OF.get(kind.lower(), set())):
        raise InputError(f"{unused[0]} has no effect on the interleaver {kind}")
    if kind.lower() not in _SETTINGS_OF:
        if not os.path.exists(kind):  # noqa: PTH110 (Path raises on a long name)
            raise InputError(f"interleaver must be {', '.join(_SETTINGS_OF)} or a file, not {kind!r}")
        order = read_interleaver(kind)
        if k not in (None, len(order)):
            raise InputError(f"{kind} holds {len(order):,} positions, but k is {k:,}")
        return order
    if k is None:
        raise InputError("give k, as in turbo:k=1024")
    if kind.lower() == "qpp":
        if len(settings) < 2:
            raise InputError("a qpp interleaver needs f1 and f2")
        return interleavers.qpp_interleaver(k, **settings)
    if kind.lower() == "random":
        return interleavers.random_interleaver(k, **settings)
    return interleavers.s_random_interleaver(k, **settings)


def _octal(name: str, text: str) -> int:
    try:
        return int(text, 8)
    except ValueError:
        raise InputError(f"{name} must be an octal number, such as 13, not {text!r}") from None


def _written_pattern(text: str) -> list[list[int]]:
    rows = [row.strip() for row in text.split("/")]
    if set("".join(rows)) - set("01") or len({len(row) for row in rows}) > 1:
        raise InputError(f"puncture must be rows of 0 and 1 of one length, such as 11/10/01, not {text!r}")
    return [[int(bit) for bit in row] for row in rows]


def _even_pattern(rate: Fraction, k: int, parities: int) -> Array:
    """Sends every x, and evenly spaced parity bits of each encoder in turn."""
    if parities > 1:
        raise InputError("with several forward polynomials, give puncture in place of rate")
    if not Fraction(1, 3) <= rate < 1:
        raise InputError(f"rate must be at least 1/3 and below 1, not {rate}")
    sent, period = ((1 / rate - 1) / 2).limit_denominator(k).as_integer_ratio()
    first = np.arange(period) * sent % period < sent
    return np.array([np.ones(period, bool), first, np.roll(first, period // (2 * max(sent, 1)))])


def turbo(
    k: int | None = None,
    feedback: str = "13",
    forward: str = "15",
    interleaver: str | None = None,
    seed: int | None = None,
    spread: int | None = None,
    f1: int | None = None,
    f2: int | None = None,
    rate: Fraction | None = None,
    puncture: str | None = None,
    terminated: bool = True,
) -> TurboCode:
    """The code of a `turbo:` spec, whose polynomials are octal text.

    >>> turbo(40, f1=3, f2=10, rate=Fraction(1, 2), terminated=False).n
    80
    """
    given = {"seed": seed, "spread": spread, "f1": f1, "f2": f2}
    settings = {name: value for name, value in given.items() if value is not None}
    implied = "qpp" if settings.keys() & {"f1", "f2"} else "s-random" if "spread" in settings else "random"
    order = _interleaver(interleaver or implied, k, settings)
    polynomials = [_octal("forward", each) for each in forward.split("/")]
    if rate is not None and puncture is not None:
        raise InputError("give rate or puncture, not both")
    pattern = None if puncture is None else np.array(_written_pattern(puncture))
    if rate is not None:
        pattern = _even_pattern(rate, len(order), len(polynomials))
    shown: dict[str, object] = {
        "k": len(order),
        "feedback": feedback,
        "forward": forward,
        "interleaver": interleaver,
        **settings,
    }
    shown |= {"rate": rate, "puncture": puncture, "terminated": None if terminated else "false"}
    name = "turbo:" + ",".join(f"{key}={value}" for key, value in shown.items() if value is not None)
    return TurboCode(
        order, _octal("feedback", feedback), polynomials, terminated=terminated, puncture=pattern, name=name
    )

"""How much exact decoding may cost. Times are estimated from operation counts, so refusals are repeatable."""

import math

from tanner.inputs import InputError

MAX_SECONDS = 60.0
"""The default limit for one frame."""

ALTERNATIVE = "bracket the optimum with osd=2 (as compare does), or use erasures (LLRs of 0 and ±inf)"


class OutOfReach(InputError):  # noqa: N818
    """The exact answer would take too much time or memory."""


def too_slow(log2_seconds: float, limit: float) -> str:
    """The clause that says so. The time is a logarithm because it can be past the range of a float."""
    time = f"{2**log2_seconds:.2g}" if log2_seconds < 1000 else f"1e+{log2_seconds * math.log10(2):.0f}"
    return f"about {time} s a frame, past max_seconds={limit:g}"

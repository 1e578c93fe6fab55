"""The error of BP and the loop weight, averaged over frames, to compare interleavers or matrices."""

import contextlib
import dataclasses
import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from tanner.codes.base import Code
from tanner.exact.posterior import posterior
from tanner.exact.reach import OutOfReach
from tanner.geometry.corrections import FORMS
from tanner.geometry.fixed_point import equilibrium
from tanner.geometry.model import Model
from tanner.geometry.parts import UnavailableError
from tanner.inputs import one_of, whole_number
from tanner.simulation.frames import frame

MOST_FRAMES = 1_000_000
_EXACT_SECONDS = 0.02


class Average(NamedTuple):
    mean: float
    standard_error: float
    median: float

    @classmethod
    def of(cls, values: list[float]) -> Average | None:
        if not values:
            return None
        spread = float(np.std(values, ddof=1)) if len(values) > 1 else math.nan
        return cls(float(np.mean(values)), spread / math.sqrt(len(values)), float(np.median(values)))


@dataclasses.dataclass(frozen=True)
class AverageError:
    """Averages over the frames that have a fixed point. They are None if no frame has one."""

    frames: int
    fixed_points: int
    form: str | None
    second_order: Average | None
    """The Euclidean norm of δ."""
    loop_weight: Average | None
    exact: Average | None
    """For a small code, the Euclidean norm of η_exact - η."""
    left_out: dict[str, int]
    """The number of other frames, by reason."""

    def to_dict(self) -> dict[str, Any]:
        return {name: x._asdict() if isinstance(x, Average) else x for name, x in vars(self).items()}


def average_error(
    code: Code, frames: int = 100, *, form: str | None = None, coupling: float | None = None, **noise: Any
) -> AverageError:
    """The second-order error and the loop weight, over the first frames of a simulation.

    Args:
        form: As for `Equilibrium.correction`.
        coupling: As for `Model.of`. With soft checks, a decoded LDPC frame has a fixed point too.
        noise: The keywords of `tanner.frame`: `ebn0`, `channel`, `seed` and so on.

    >>> import tanner
    >>> average_error(tanner.code("lte:k=40"), 5, ebn0=0).fixed_points
    5
    """
    frames = whole_number("frames", frames, 1, MOST_FRAMES)
    form = form if form is None else one_of("form", form, FORMS)
    errors, weights, exact_errors, left_out = [], [], [], defaultdict[str, int](int)
    has_exact = coupling is None
    for index in range(frames):
        llr = frame(code, index, **noise).llr
        try:
            point = equilibrium(Model.of(code, llr, coupling=coupling))
            correction, weight = point.correction(form), point.loop_weight
        except UnavailableError as error:
            left_out[str(error).split(":")[0]] += 1
            continue
        form = correction.form
        errors.append(correction.norm)
        weights.append(weight)
        if has_exact:
            has_exact = False
            with contextlib.suppress(OutOfReach):
                means = posterior(code, llr, max_seconds=_EXACT_SECONDS).magnetisation
                exact_errors.append(float(np.linalg.norm(means - point.eta)))
                has_exact = True
    exact = Average.of(exact_errors) if has_exact else None
    return AverageError(
        frames, len(errors), form, Average.of(errors), Average.of(weights), exact, dict(left_out)
    )

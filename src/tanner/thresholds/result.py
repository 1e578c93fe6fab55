"""The limits of an ensemble, and the table that shows them."""

import dataclasses
import decimal
import html
import math
from typing import Any

_GAPS = {
    "bp_to_map": "BP to MAP bound",
    "map_to_shannon": "MAP bound to Shannon",
    "bp_to_shannon": "BP to Shannon",
}


@dataclasses.dataclass(frozen=True)
class Threshold:
    """The most noise that long codes can stand, in the channel's own `parameter`: sigma or a probability.

    The fields that end in `_ebn0` give the same in dB, and are None on channels that have no Eb/N0.
    """

    name: str
    ensemble: str
    """The ensemble that was analysed."""
    channel: str
    parameter: str
    rate: float
    """A code's true rate, or an ensemble's design rate. Eb/N0 and the Shannon limit use it."""
    design_rate: float
    method: str
    """`exact`, `lattice` or `sampling`."""
    bp: float
    bp_error: float
    """An estimate. With sampling, half the width of a 95% interval."""
    bp_bounds: tuple[float, float] | None
    map_upper: float | None
    """An upper bound on the MAP threshold, or None for the `map_reason`."""
    map_upper_error: float | None
    map_reason: str | None
    shannon: float
    stability: float | None
    """Above this, small errors grow. None if they never do."""
    bp_ebn0: float | None
    map_upper_ebn0: float | None
    shannon_ebn0: float | None
    stability_ebn0: float | None
    uncoupled: Threshold | None = None
    """For a coupled chain, the limits of the regular ensemble that it is made of."""

    @property
    def gaps(self) -> dict[str, float | None]:
        """The gaps between the three limits, in the parameter and in dB."""
        limits = {"bp": self.bp, "map": self.map_upper, "shannon": self.shannon}
        gaps: dict[str, float | None] = {}
        for name in _GAPS:
            low, high = (limits[end] for end in name.split("_to_"))
            gaps[name] = None if low is None or high is None else high - low
            gaps[f"{name}_db"] = (
                20 * math.log10(high / low) if low and high and self.bp_ebn0 is not None else None
            )
        return gaps

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"gaps": self.gaps}

    def __str__(self) -> str:
        rates = f"{self.rate:.6g}"
        if self.ensemble != self.name:
            rates = f"{self.rate:.6g} true, {self.design_rate:.6g} by design"
        lines = [f"Code      {self.name}"] * (self.ensemble != self.name)
        lines += [f"Ensemble  {self.ensemble}", f"Rate      {rates}", f"Channel   {self.channel}", ""]
        return "\n".join([*lines, *self._table(), *self._notes()])

    def _table(self) -> list[str]:
        gaps = self.gaps
        rows = [
            ("BP threshold", self.bp, self.bp_ebn0, self.bp_error),
            ("MAP threshold, upper bound", self.map_upper, self.map_upper_ebn0, self.map_upper_error),
            ("Shannon limit", self.shannon, self.shannon_ebn0, None),
            ("Stability limit", self.stability, self.stability_ebn0, None),
            *((f"Gap, {label}", gaps[name], gaps[f"{name}_db"], None) for name, label in _GAPS.items()),
        ]
        has_db, digits = self.bp_ebn0 is not None, 4 if self.method == "sampling" else 6
        lines = [f"{'':26}{self.parameter:>12}{'Eb/N0 (dB)' if has_db else '':>{12 * has_db}}{'error':>10}"]
        for label, noise, ebn0, error in rows:
            if noise is not None:
                line = f"{label:26}{noise:12.{digits}{'g' if self.bp < 0.01 else 'f'}}"
                line += "" if ebn0 is None else f"{ebn0:12.{digits - 2}f}"
                lines.append(line + ("" if error is None else f"{error:10.0e}"))
        return lines

    def _notes(self) -> list[str]:
        notes = []
        if self.bp_bounds:
            low = decimal.Context(6, decimal.ROUND_FLOOR).create_decimal(self.bp_bounds[0])
            high = decimal.Context(6, decimal.ROUND_CEILING).create_decimal(self.bp_bounds[1])
            notes.append(f"The BP threshold is proved to lie from {low} to {high}.")
        if self.bp == self.stability:
            notes.append("The BP threshold is the stability limit.")
        elif self.method == "sampling":
            interval = f"{self.bp - self.bp_error:.4f} to {self.bp + self.bp_error:.4f}"
            notes.append(f"The BP threshold is sampled: its 95% interval is {interval}.")
        if alone := self.uncoupled:
            notes.append(
                f"Uncoupled, the BP threshold is {alone.bp:.6f} and the MAP bound is {alone.map_upper:.6f}."
                " A long chain's BP threshold nears that bound."
            )
        if self.map_reason:
            notes.append(f"There is no MAP bound: {self.map_reason}.")
        return ["", *notes] if notes else []

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

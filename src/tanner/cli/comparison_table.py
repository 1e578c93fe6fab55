"""What `tanner compare` prints: a row as each level ends, and then the losses and the entropy."""

from collections.abc import Iterable

from tanner.exact.entropy import EntropyCurve
from tanner.simulation import table
from tanner.studies.compare import Comparison

_WIDTHS = 6, 10, 9, 9, 9, 9, 17, 9, 9
_ENTROPY_ROWS = 10


def _print_row(cells: Iterable[str], widths: Iterable[int]) -> None:
    print(*(cell.rjust(width) for cell, width in zip(cells, widths, strict=False)), flush=True)


class ComparisonTable:
    def __init__(self) -> None:
        self._printed = 0

    def add_rows(self, found: Comparison) -> None:
        headings = table.headings(found.optimum)
        rival = "OSD" if not found.is_exact else "ML" if found.rates == "fer" else "MAP"
        if not self._printed:
            print(*(f"# {line}" for line in table.title(found.bp)), sep="\n")
            print(f"# against {found.optimum_name}, on the same frames")
            names = ["BP FER", "BP BER", f"{rival} FER", f"{rival} BER", "95% of FER"]
            _print_row(
                [*headings[:2], *names, *([] if found.is_exact else ["ML bound", "at least"])], _WIDTHS
            )
        for bp, best in zip(found.bp[self._printed :], found.optimum[self._printed :], strict=True):
            ours = dict(zip(table.headings(found.bp), table.cells(found.bp, bp), strict=True))
            noise, frames, _, fer, interval, ber, *_, bound, bound_interval = table.cells(found.optimum, best)
            bracket = [] if found.is_exact else [bound, bound_interval.partition("..")[0]]
            _print_row([noise, frames, ours["FER"], ours["BER"], fer, ber, interval, *bracket], _WIDTHS)
            self._printed += 1

    def finish(self, found: Comparison) -> None:
        for note in table.notes(found.optimum):
            if not (found.is_exact and note.startswith("ML bound")):
                print(f"# {note}")
        if known := [loss for loss in found.losses if loss.loss is not None]:
            print()
            widths = 6, 10, 26
            _print_row(
                [table.headings(found.bp)[0], f"BP {found.rates.upper()}", f"loss ({found.loss_unit})"],
                widths,
            )
            for loss in known:
                _print_row([f"{loss.noise:g}", f"{loss.error_rate:.3g}", found.loss_text(loss)], widths)
        if found.entropy:
            _print_entropy(found.entropy)
        print("", *found.summary(), sep="\n")


def _print_entropy(curve: EntropyCurve) -> None:
    widths, step = (8, 12, 17, 17), len(curve.noise) // _ENTROPY_ROWS
    print(f"\n# in bits for each bit sent, with standard errors from {curve.samples} samples")
    _print_row(["sigma" if curve.channel == "awgn" else "p", "1 - capacity", "H(X|Y)", "MAP GEXIT"], widths)
    for level in range(step // 2, len(curve.noise), step):
        estimates = (
            f"{each.mean:.4f} ± {each.error:.4f}" for each in (curve.entropy[level], curve.normalised[level])
        )
        _print_row([f"{curve.noise[level]:.4g}", f"{curve.channel_entropy[level]:.4f}", *estimates], widths)

"""The verdict on one frame, with its evidence."""

import contextlib
import functools
import html
from collections.abc import Callable
from typing import Any

import numpy as np

import tanner
from tanner.exact.posterior import Posterior, posterior
from tanner.geometry import wording
from tanner.geometry.case import Attempt, Errors
from tanner.geometry.checks import HIGHEST_LIMIT
from tanner.geometry.corrections import Correction
from tanner.geometry.fixed_point import Equilibrium
from tanner.geometry.hessian import Hessian
from tanner.geometry.orbit import History, iterations_to_decode
from tanner.geometry.parts import UnavailableError
from tanner.geometry.spectrum import Spectrum
from tanner.geometry.verdict import EXACT_SECONDS, OSCILLATING, STUCK, WRONG_CODEWORD, Evidence
from tanner.inputs import InputError
from tanner.simd import Array

_LISTED_PAIRS = 10
_AT_FIXED_POINT = ("spectrum", "free_energy", "hessian", "correction", "loop_weight")


class Explanation:
    """What `explain` returns. Print it to read it.

    Bits are an LDPC code's columns or a turbo code's message bits, counted from 0. Each quantity is computed
    when it is first read. One that does not exist for this frame is None, and `absent` says why.
    """

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.code = evidence, evidence.case.code
        self.verdict = evidence.verdict
        """`decoded`, `too few iterations`, `arithmetic`, `stuck`, `oscillating`, `wrong codeword` or
        `unexplained`. Without the sent word, `converged` stands for `decoded` and `wrong codeword`."""
        self.decoded: Attempt = evidence.own
        """The decoder's own `message`, `llr`, `converged` and `iterations`."""
        self.errors: Errors = evidence.own.errors
        self.wrong_bits = self.errors.wrong_bits
        self.unsatisfied_checks = self.errors.unsatisfied_checks
        self.trapping_set = self.errors.trapping_set
        self._reasons: dict[str, str] = {}

    @property
    def summary(self) -> str:
        """The verdict in plain words."""
        return wording.summary(self)

    @property
    def suspect_bits(self) -> Array:
        """The wrong bits, worst first. Without the sent word, a guess from the posteriors and the checks."""
        return self.evidence.suspects

    @property
    def log_likelihood_ratio(self) -> float | None:
        """For a wrong codeword: log P(received | it) / P(received | the sent word)."""
        ending = self.evidence.wrong_codeword if self.verdict == WRONG_CODEWORD else self.decoded
        return None if ending is None else ending.log_likelihood_ratio

    @property
    def more_likely(self) -> bool | None:
        """For a wrong codeword: whether it is more likely than the sent one."""
        return None if self.log_likelihood_ratio is None else self.log_likelihood_ratio > 0

    @property
    def history(self) -> History:
        """The trajectory of exact BP."""
        return self.evidence.orbit.history

    @property
    def equilibrium(self) -> Equilibrium | None:
        """The fixed point that exact BP settles at, or else one near its orbit."""
        return self.evidence.orbit.equilibrium

    @functools.cached_property
    def llr(self) -> Array:
        """Exact BP's posterior LLRs, in float64: at the fixed point if there is one, or else the last."""
        llr, graph = (self.equilibrium or self.evidence.orbit.last).llr, self.evidence.case.graph
        return graph.completed(llr) if graph else llr

    @property
    def corrected(self) -> Array | None:
        """The mean of each x = ±1 after the second-order correction."""
        return (np.tanh(self.llr / 2) + self.correction.delta).clip(-1, 1) if self.correction else None

    def _at_fixed_point[T](self, name: str, measure: Callable[[Equilibrium], T]) -> T | None:
        try:
            if self.equilibrium is None:
                raise UnavailableError(self.evidence.orbit.reason)
            return measure(self.equilibrium)
        except UnavailableError as error:
            self._reasons[name] = str(error)
            return None

    @functools.cached_property
    def spectrum(self) -> Spectrum | None:
        return self._at_fixed_point("spectrum", Equilibrium.spectrum)

    @property
    def spectral_radius(self) -> float | None:
        """Below 1 at a stable fixed point. For an LDPC code it is that of the flooding schedule."""
        return self.spectrum.radius if self.spectrum else None

    @property
    def eigenvalues(self) -> Array | None:
        return self.spectrum.eigenvalues if self.spectrum else None

    @functools.cached_property
    def free_energy(self) -> float | None:
        """The cost function F at the fixed point, in nats."""
        # The model leaves each idle bit free, which doubles Z.
        idle = float(np.count_nonzero(~self.evidence.case.is_live) * np.log(2))
        return self._at_fixed_point("free_energy", lambda point: point.free_energy + idle)

    @functools.cached_property
    def hessian(self) -> Hessian | None:
        return self._at_fixed_point("hessian", Equilibrium.hessian)

    @functools.cached_property
    def correction(self) -> Correction | None:
        """The second-order error of each bit. `equilibrium.correction(form)` gives the other forms."""
        return self._at_fixed_point("correction", Equilibrium.correction)

    @functools.cached_property
    def loop_weight(self) -> float | None:
        return self._at_fixed_point("loop_weight", lambda point: point.loop_weight)

    @property
    def absent(self) -> dict[str, str]:
        """The reason for each quantity of the fixed point that is None."""
        return {name: self._reasons[name] for name in _AT_FIXED_POINT if getattr(self, name) is None}

    @functools.cached_property
    def optimal(self) -> Attempt | None:
        """What the maximum-likelihood decoder returns, for a small code or for erasures."""
        return self.evidence.rivals.optimal(self.evidence.case)

    @functools.cached_property
    def exact(self) -> Posterior | None:
        """The exact posterior, for a small code or for erasures."""
        if self.optimal is not None:
            with contextlib.suppress(InputError):
                return posterior(self.code, self.evidence.case.received, max_seconds=EXACT_SECONDS)
        return None

    @property
    def optimal_fails(self) -> bool | None:
        """Whether a wrong codeword is at least as likely as the sent one. None where that is not known."""
        if self.log_likelihood_ratio is not None and self.log_likelihood_ratio >= 0:
            return True
        if self.evidence.case.message is None or self.optimal is None:
            return None
        return not (self.optimal.succeeded and self.optimal.converged)

    @functools.cached_property
    def iterations_unclipped(self) -> int | None:
        """If BP fails with its messages at their limit: when it succeeds with a limit of 600, if it does."""
        evidence = self.evidence
        if self.verdict not in (STUCK, OSCILLATING) or self.code.family != "ldpc":
            return None
        if not (
            evidence.orbit.last.clipped & (evidence.orbit.last.sigma[evidence.model.variables] > 0)
        ).any():
            return None
        model, rivals = evidence.case.model(HIGHEST_LIMIT), evidence.rivals
        return iterations_to_decode(evidence.case, model, rivals.schedule, rivals.orbit_length // 2)

    def to_dict(self) -> dict[str, Any]:
        """What `tanner explain --json` prints. Reading it computes everything."""
        point, spectrum, hessian, correction = self.equilibrium, self.spectrum, self.hessian, self.correction
        named = (
            "verdict summary wrong_bits unsatisfied_checks trapping_set suspect_bits log_likelihood_ratio"
            " more_likely optimal_fails iterations_unclipped spectral_radius free_energy loop_weight"
            " absent llr"
        )
        return {
            "code": self.code.name,
            **{name: getattr(self, name) for name in named.split()},
            "converged": self.decoded.converged,
            "iterations": self.decoded.iterations,
            "set_kind": self.errors.kind,
            "undecided_bits": self.errors.undecided_bits,
            "evidence": wording.evidence(self),
            "m_residual": point and point.m_residual,
            "e_residual": point and point.e_residual,
            "eigenvalues": spectrum
            and np.column_stack([spectrum.eigenvalues.real, spectrum.eigenvalues.imag]),
            "damping_limit": spectrum and spectrum.damping_limit,
            "best_damping": spectrum and spectrum.best_damping,
            "hessian": hessian
            and {name: getattr(hessian, name) for name in ("lowest", "highest", "signature")},
            "correction": correction
            and {
                "form": correction.form,
                "delta": correction.delta,
                "pairs": correction.pairs[:_LISTED_PAIRS],
                "sizes": correction.sizes[:_LISTED_PAIRS],
            },
            "exact_llr": self.exact and self.exact.llr,
            "history": self.history._asdict(),
        }

    def __str__(self) -> str:
        return wording.page(self)

    def __repr__(self) -> str:
        return f"<Explanation of a frame of {self.code.name}: {self.verdict}>"

    def _repr_html_(self) -> str:
        figure = tanner.plots.preview("The evidence for the verdict", tanner.plots.explanation, self)
        return f"<pre>{html.escape(str(self))}</pre>{figure}"

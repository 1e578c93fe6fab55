"""The argument of Macris (2006), in six figures: python examples/macris.py [FILE.png]

Macris bounds the MAP threshold of an LDPC ensemble from above, using only density evolution and two
correlation inequalities of spin glasses. Each function below is one step.
"""

import sys

import numpy as np

import tanner
from tanner.exact import SpinGlass, check_erasing, first_inequality, second_inequality, tree_fraction
from tanner.plots import style

ENSEMBLE = tanner.Ensemble.regular(3, 6)
SIGMA = 1.0


def regular(n, girth=6):
    return tanner.code(f"regular:dv=3,dc=6,n={n},girth={girth}")


def inequalities(ax):
    """On the Nishimori line no mean is negative, and a stronger check never lowers one."""
    strengths = np.linspace(0, 3, 13)
    glasses = [SpinGlass([[1, 1, 1]], t, sigma=np.array([0.5, 0.7, 0.3]) ** -0.5) for t in strengths]
    first = [first_inequality(glass, [0], points=14) for glass in glasses]
    slopes = [second_inequality(glass, [0], [0, 1, 2], points=14).right.mean for glass in glasses]
    means = np.array([sides.left.mean for sides in first])
    ax.plot(strengths, means, color=style.BP, label=r"$E\,\langle s_0 \rangle$")
    squares = [sides.right.mean for sides in first]
    ax.plot(strengths, squares, "o", color=style.BP, markersize=4, label=r"I: $E\,\langle s_0 \rangle^2$")
    for index in 0, 4, 8:
        label = None if index else "II: slope from the covariance"
        steps = np.array([0, 0.8])
        ax.plot(
            strengths[index] + steps, means[index] + slopes[index] * steps, "--", color=style.MAP, label=label
        )
    ax.set(xlabel="Strength $t$ of a check on three spins", ylabel="Mean spin")
    style.legend(ax, loc="lower right")
    print(f"1. A check of strength 3 raises the mean spin from {means[0]:.4f} to {means[-1]:.4f}.")


def erasing(ax):
    """So erasing checks can only lower a bit's magnetisation. What a tree leaves is BP's."""
    found = check_erasing(SpinGlass(regular(48), sigma=SIGMA), bit=0, samples=4000)
    tanner.plots.returning_checks(found, ax=ax)
    bp = 1 - tanner.density_evolution(ENSEMBLE, sigma=SIGMA, iterations=1).mmse[1]
    ax.plot([3], [bp], "x", color=style.BLACK, zorder=3, label="Density evolution, 1 iteration")
    style.legend(ax, loc="lower right")
    print(f"2. One BP iteration gives {bp:.3f}, and all 24 checks give {found.magnetisation[-1]}.")


def trees(ax):
    """In a long code, a neighbourhood of any fixed depth is nearly always a tree."""
    lengths = [100, 300, 1000, 3000, 10_000, 30_000, 100_000]
    codes = [regular(n, girth=4) for n in lengths]
    for depth in 1, 2:
        shares = [tree_fraction(code, depth) for code in codes]
        ax.semilogx(lengths, shares, "o-", markersize=4, label=f"Depth {depth}")
    ax.set(xlabel="Length $n$", ylabel="Share that are trees")
    style.legend(ax, loc="lower right")
    print(f"3. At n = {lengths[-1]:,}, {shares[-1]:.0%} of the neighbourhoods of depth 2 are trees.")


def area_theorem(ax):
    """The GEXIT function is (1 - m) / σ³, so for long codes BP's lies above MAP's, whose area is the rate."""
    curve, ensemble = tanner.entropy_curve(regular(48), samples=300), tanner.gexit(ENSEMBLE)
    tanner.plots.map_gexit(curve, ensemble, ax=ax)
    print(f"4. The area under MAP's curve is {curve.area}; under BP's it is {ensemble.area:.4f}.")


def threshold_bound(ax):
    """MAP's curve must therefore start no later than where BP's, taken from the right, has that area."""
    ensemble = tanner.gexit(ENSEMBLE)
    tanner.plots.maxwell(ensemble, ax=ax)
    style.legend(ax, loc="center right", fontsize="x-small")
    limits = ensemble.limits
    print(f"5. In sigma: BP {limits.bp:.4f} <= MAP <= {limits.map_upper:.4f} < Shannon {limits.shannon:.4f}.")


def tightness(ax):
    """On the BEC a long code can be decoded exactly, and it meets the lower bound on the entropy."""
    curve, ensemble = tanner.entropy_curve(regular(10_000), "bec"), tanner.gexit(ENSEMBLE, "bec")
    tanner.plots.conditional_entropy(curve, ensemble, ax=ax)
    ax.set(xlim=(0.4, 0.6), ylim=(-0.005, 0.14), xlabel="Erasure probability")
    gap = np.abs(curve.entropy.mean - tanner.gexit(ENSEMBLE, "bec", p=curve.noise).entropy_lower).max()
    print(f"6. On the BEC a code of 10,000 bits stays within {gap:.4f} of the lower bound.")


STEPS = {
    "1. The correlation inequalities": inequalities,
    "2. Check erasing: MAP is above BP": erasing,
    "3. Neighbourhoods become trees": trees,
    "4. The area theorem": area_theorem,
    "5. The bound on the MAP threshold": threshold_bound,
    "6. On the BEC the bound is tight": tightness,
}


def draw():
    axes = style.panels(2, 3)
    for ax, (title, step) in zip(axes, STEPS.items(), strict=True):
        step(ax)
        ax.set_title(title, fontsize="medium")
    return axes


if __name__ == "__main__":
    path = style.writable(sys.argv[1] if len(sys.argv) > 1 else "macris.png")
    style.write(path, draw)
    print(f"Saved {path}.")

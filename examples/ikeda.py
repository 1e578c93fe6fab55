"""The five theorems of Ikeda, Tanaka and Amari, on a turbo code small enough to enumerate.

Run `python examples/ikeda.py --plot ikeda.png` to draw M(θ) and E(θ) as well.
"""

import argparse

import numpy as np
import scipy.optimize
import scipy.special

import tanner
from tanner import geometry
from tanner.plots import style

CODE = tanner.TurboCode([9, 3, 5, 6, 4, 1, 8, 2, 0, 7], feedback=0o7, forward=0o5, terminated=False)
CROSSOVER, RECEIVED = 0.15, "011111010110011111111111100101"
BITS = np.arange(2**CODE.k)[:, None] >> np.arange(CODE.k) & 1
X = 1 - 2 * BITS
"""Every message, as ±1."""


def e_family(point, t_1, t_2):
    """The member of E(θ) that is proportional to p_0^(1 - t_1 - t_2) · p_1^t_1 · p_2^t_2."""
    model = point.model
    terms = model.terms(np.arange(2), np.tile(np.arange(CODE.k), (2, 1)))
    extrinsics = model.by_member(point.xi).toarray()
    return scipy.special.softmax(X @ (model.h + point.theta) + [t_1, t_2] @ (terms - extrinsics @ X.T))


def theorem_1(model):
    chances = model.exact().chances

    def divergence(theta):
        return scipy.special.rel_entr(chances, scipy.special.softmax(X @ (model.h + theta))).sum()

    theta, nearest = model.project(chances), scipy.optimize.minimize(divergence, np.zeros(CODE.k), tol=1e-9)
    print("Theorem 1. The m-projection is the nearest distribution of independent bits, and keeps the means.")
    print(f"  least divergence by search {nearest.fun:.6f}, at the projection {divergence(theta):.6f}")
    print(f"  largest change of a mean {np.abs(np.tanh(model.h + theta) - chances @ X).max():.0e}")


def theorem_2(point):
    exact = point.model.exact()
    print("Theorem 2. At the fixed point p_0, p_1 and p_2 lie in M(θ), and the true p lies in E(θ).")
    print(f"  m-condition to {point.m_residual:.0e}, e-condition to {point.e_residual:.0e}")
    print(
        f"  p is the point t = (1, 1) of E(θ), to {np.abs(e_family(point, 1, 1) - exact.chances).max():.0e}"
    )
    print(f"  p misses M(θ) by {np.abs(exact.eta - point.eta).max():.4f}: the error of turbo decoding")


def theorem_3(point):
    nudged = point.xi + 1e-6 * np.random.default_rng(0).normal(size=len(point.xi))
    run = geometry.iterate(point.model, 12, start=nudged, tolerance=1e-13)
    rate = np.exp(np.polyfit(np.arange(len(run.steps) - 2), np.log(run.steps[2:]), 1)[0])
    print("Theorem 3. The fixed point is stable, as the eigenvalues of T lie inside the unit circle.")
    print(f"  spectral radius {point.spectrum().radius:.2f}; a nudge shrinks by {rate:.2f} per iteration")


def theorem_4(point):
    positive, negative, _ = point.hessian().signature
    print("Theorem 4. The fixed point is a critical point of F, and a saddle.")
    print(f"  gradient {np.abs(point.gradient).max():.0e}; {positive} directions rise and {negative} fall")
    print(f"  -F = {-point.free_energy:.4f} estimates log Z = {point.model.exact().log_z:.4f}")


def errors(llr, coupling):
    """The error of BP, and what the second-order term leaves of it."""
    point = geometry.equilibrium(geometry.Model.of(CODE, llr, coupling=coupling))
    error = point.model.exact().eta - point.eta
    return np.linalg.norm(error), np.linalg.norm(error - point.correction("cumulant").delta)


def theorem_5(llr):
    before, after = np.log2(np.divide(errors(llr, 0.004), errors(llr, 0.002)))
    print("Theorem 5. The error is of second order in the coupling, and the curvature of E(θ) gives it.")
    print(f"  order of the error {before:.1f}, and after the correction {after:.1f}")
    print(
        "  at the real coupling the error is {:.4f}, and after the correction {:.4f}".format(*errors(llr, 1))
    )


def draw_manifolds(point, ax):
    """Height is the mean of one bit, less its mean under p_0. So M(θ) is flat, and E(θ) bends."""
    bit = np.abs(point.model.exact().eta - point.eta).argmax()
    height = np.vectorize(lambda t_1, t_2: e_family(point, t_1, t_2) @ X[:, bit] - point.eta[bit])
    t_1, t_2 = np.meshgrid(*[np.linspace(0, 1, 21)] * 2)
    ax.plot_wireframe(t_1, t_2, 0 * t_1, rcount=5, ccount=5, color=style.GREY, linewidth=0.6, label="M(θ)")
    ax.plot_surface(t_1, t_2, height(t_1, t_2), color=style.SKY, alpha=0.55, linewidth=0, label="E(θ)")
    ax.plot([1, 1], [1, 1], [0, height(1, 1)], color=style.RED, label="the decoding error")
    for name, t in {"$p_0$": (0, 0), "$p_1$": (1, 0), "$p_2$": (0, 1), "$p$": (1, 1)}.items():
        ax.plot(*t, height(*t), "o", color=style.BLACK, zorder=10)
        ax.text(*t, height(*t), f"{name}  ", ha="right", va="bottom", fontsize="large", zorder=10)
    ax.set(xlabel="$t_1$", ylabel="$t_2$", zlabel=f"Change in the mean of bit {bit}", title="M(θ) and E(θ)")
    ax.set(xticks=[0, 1], yticks=[0, 1])
    ax.locator_params("z", nbins=4)
    ax.view_init(18, -65)
    ax.set_box_aspect(None, zoom=0.9)
    ax.grid(False)
    style.legend(ax, loc="upper left")


def draw_orders(llr, ax):
    couplings = np.geomspace(0.002, 1, 19)
    labels = ["BP: slope 2", "corrected by Theorem 5: slope 3"]
    ax.loglog(couplings, [errors(llr, coupling) for coupling in couplings], "o-", markersize=3, label=labels)
    ax.set(xlabel="Coupling (1 is the real code)", ylabel="Norm of the error of the means", title="The error")
    style.legend(ax)


def draw(point, llr):
    figure = style.figure((10, 4.4))
    draw_manifolds(point, figure.add_subplot(121, projection="3d"))
    draw_orders(llr, style.styled(figure.add_subplot(122)))
    return figure


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE", help="draw a figure: .png, .svg or .pdf")
    plot = parser.parse_args(arguments).plot
    llr = np.log((1 - CROSSOVER) / CROSSOVER) * (1 - 2.0 * np.array(list(RECEIVED), int))
    point = geometry.equilibrium(geometry.Model.of(CODE, llr))
    theorem_1(point.model)
    theorem_2(point)
    theorem_3(point)
    theorem_4(point)
    theorem_5(llr)
    if plot:
        style.write(plot, draw, point, llr)


if __name__ == "__main__":
    main()

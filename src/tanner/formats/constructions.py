"""The specs of the constructions: an ensemble's settings, with a length and a seed."""

from pathlib import Path

from tanner.codes.constructions import construct
from tanner.codes.ensembles import AnyEnsemble, CoupledEnsemble, Ensemble
from tanner.codes.ldpc import LDPCCode
from tanner.formats import degrees, ensembles
from tanner.inputs import InputError


def _fractions(file: str | None, lambda_: str | None, rho: str | None, nodes: bool) -> AnyEnsemble:
    if file is not None and lambda_ is None and rho is None:
        return ensembles.ensemble(Path(file).expanduser(), nodes=nodes)
    if file is None and lambda_ is not None and rho is not None:
        return degrees.typed(lambda_, rho, nodes)
    raise InputError("give either file, such as one that `tanner design` saved, or both lambda and rho")


def irregular(
    n: int,
    file: str | None = None,
    lambda_: str | None = None,
    rho: str | None = None,
    nodes: bool = False,
    girth: int = 6,
    seed: int = 0,
) -> LDPCCode:
    return construct(_fractions(file, lambda_, rho, nodes), n, seed=seed, girth=girth)


def peg(
    n: int,
    dv: int | None = None,
    dc: int | None = None,
    file: str | None = None,
    lambda_: str | None = None,
    rho: str | None = None,
    nodes: bool = False,
    seed: int = 0,
) -> LDPCCode:
    is_irregular = (file, lambda_, rho) != (None, None, None)
    if is_irregular and dv is None and dc is None:
        return construct(_fractions(file, lambda_, rho, nodes), n, method="peg", seed=seed)
    if is_irregular or dv is None or dc is None:
        raise InputError("give the degrees in one way: as dv and dc, as lambda and rho, or as file")
    return construct(Ensemble.regular(dv, dc), n, method="peg", seed=seed)


def protograph(
    base: str,
    punctured: str = "",
    n: int | None = None,
    z: int | None = None,
    circulant: int | None = None,
    girth: int = 6,
    seed: int = 0,
) -> LDPCCode:
    return construct(
        ensembles.protograph(base, punctured.replace(",", "+")),
        n,
        z=z,
        circulant=circulant,
        girth=girth,
        seed=seed,
    )


def coupled(
    dv: int,
    dc: int,
    l: int,  # noqa: E741
    w: int | None = None,
    n: int | None = None,
    z: int | None = None,
    circulant: int | None = None,
    girth: int = 6,
    seed: int = 0,
) -> LDPCCode:
    return construct(CoupledEnsemble(dv, dc, l, w), n, z=z, circulant=circulant, girth=girth, seed=seed)

"""`tanner evolve`."""

from typing import Annotated, Any

from typer import Option

import tanner
from tanner.cli import ensemble_options as shared
from tanner.cli import options
from tanner.cli.output import print_json


def evolve(
    source: shared.Source = None,
    lambda_: shared.Lambda = None,
    rho: shared.Rho = None,
    nodes: shared.Nodes = False,
    channel: options.Channel = "awgn",
    ebn0: shared.EbN0 = None,
    esn0: options.EsN0 = None,
    sigma: shared.Sigma = None,
    p: shared.P = None,
    iterations: Annotated[int, Option(help="How many to follow.")] = 50,
    seed: shared.Seed = 0,
    densities: Annotated[bool, Option("--densities", help="Put every density in the JSON.")] = False,
    out: shared.Out = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Follow density evolution at one noise level: the error rates after each iteration."""
    stated: dict[str, Any] = options.noise(ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    with shared.working(plot, out, source):
        ensemble = shared.chosen(source, lambda_, rho, nodes)
        run = tanner.density_evolution(ensemble, channel, iterations=iterations, seed=seed, **stated)
    shared.draw(plot, "evolution", run)
    left_out = () if densities else ("llr", "message_density", "posterior_density")
    facts = {name: value for name, value in run.to_dict().items() if name not in left_out}
    columns = {"iteration": range(iterations + 1)}
    columns |= {name: facts[name] for name in ("entropy", "message_error", "bit_error", "mmse")}
    shared.save(out, facts, columns)
    if as_json:
        print_json(facts)
        return
    shared.print_setting(run)
    shown = min(int((run.bit_error > 0).sum()), iterations) + 1
    shared.print_columns({name: values[:shown] for name, values in columns.items()})

"""`tanner threshold`."""

from typing import Annotated

from typer import Option

import tanner
from tanner.cli import ensemble_options as shared
from tanner.cli import options
from tanner.cli.output import print_json


def threshold(
    source: shared.Source = None,
    lambda_: shared.Lambda = None,
    rho: shared.Rho = None,
    nodes: shared.Nodes = False,
    channel: options.Channel = "awgn",
    bounds: Annotated[
        bool, Option("--bounds", help="Also prove bounds on the BP threshold from both sides.")
    ] = False,
    seed: shared.Seed = 0,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Predict the BP threshold, the upper bound on the MAP threshold and the Shannon limit."""
    with shared.working(plot):
        ensemble = shared.chosen(source, lambda_, rho, nodes)
        limits = tanner.threshold(ensemble, channel, bounds=bounds, seed=seed)
        if plot and limits.method == "sampling":
            shared.draw(plot, "exit_chart", tanner.exit_chart(ensemble, channel, noise=limits.bp, seed=seed))
        elif plot:
            shared.draw(plot, "maxwell", tanner.gexit(ensemble, channel))
    if as_json:
        print_json(limits.to_dict())
    else:
        print(limits)

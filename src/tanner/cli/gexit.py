"""`tanner gexit`."""

from typing import Annotated, Any

from typer import Option

import tanner
from tanner.cli import ensemble_options as shared
from tanner.cli import options
from tanner.cli.output import print_json


def gexit(
    source: shared.Source = None,
    lambda_: shared.Lambda = None,
    rho: shared.Rho = None,
    nodes: shared.Nodes = False,
    channel: options.Channel = "awgn",
    ebn0: options.EbN0 = None,
    esn0: options.EsN0 = None,
    sigma: options.Sigma = None,
    p: options.P = None,
    extended: Annotated[
        bool, Option("--extended", help="List the extended BP curve in place of the BP curve.")
    ] = False,
    out: shared.Out = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Compute the GEXIT curve and the bounds on H(X|Y)/N, and draw the Maxwell construction."""
    stated: dict[str, Any] = options.noise(ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    with shared.working(plot, out, source):
        ensemble = shared.chosen(source, lambda_, rho, nodes)
        curve = tanner.gexit(ensemble, channel, **stated)
        if plot:
            shared.draw(
                plot,
                "gexit_summary",
                tanner.gexit(ensemble, channel) if any(stated.values()) else curve,
            )
    facts = curve.to_dict()
    names = ["noise", "ebn0", "channel_entropy", "bp", "normalised", "entropy_lower", "entropy_upper"]
    table = (
        facts["extended"] if extended else {name: facts[name] for name in names if facts[name] is not None}
    )
    columns = {curve.limits.parameter if name == "noise" else name: values for name, values in table.items()}
    shared.save(out, facts, columns)
    if as_json:
        print_json(facts)
        return
    print(f"{curve.limits}\n\nThe BP curve's area is {curve.area:.6f}. The MAP curve's is the rate.")
    if not out:
        print()
        shared.print_columns(columns)

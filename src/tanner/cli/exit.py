"""`tanner exit`."""

from typing import Annotated, Any

from typer import Option

import tanner
from tanner.cli import ensemble_options as shared
from tanner.cli import options
from tanner.cli.output import print_json


def exit(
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
    out: shared.Out = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Compute the EXIT chart at one noise level, with a simulated trajectory."""
    stated: dict[str, Any] = options.noise(ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    with shared.working(plot, out, source):
        ensemble = shared.chosen(source, lambda_, rho, nodes)
        chart = tanner.exit_chart(ensemble, channel, iterations=iterations, seed=seed, **stated)
    shared.draw(plot, "exit_chart", chart)
    facts = chart.to_dict()
    columns = dict(
        zip(
            ("a_priori", *chart.halves),
            (facts[name] for name in ("a_priori", "first", "second")),
            strict=True,
        )
    )
    shared.save(out, facts, columns)
    if as_json:
        print_json(facts)
        return
    shared.print_setting(chart)
    shared.print_columns(columns)
    if chart.is_open is None:
        print("\nBits of degree 1 make the curves cross even when BP succeeds.")
    else:
        print(f"\nThe tunnel between the curves is {'open' if chart.is_open else 'closed'}.")
    steps, reached = len(chart.trajectory) // 2, chart.trajectory[-1, 1]
    print(f"After {steps} iterations, the simulated frame's messages carry {reached:.4f} bits each.")

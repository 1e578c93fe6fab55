import json
import runpy
import sys
from pathlib import Path

import pytest

import tanner
from tanner.plots import style
from tanner.simulation.results import Curve, Point
from tanner.studies.losses import losses

SHORT = "regular:dv=3,dc=6,n=24,seed=1"
LONG = "regular:dv=3,dc=6,n=96,seed=1"


def straight_line(kind, levels, fers, bound_share=0, **settings):
    frames = 10**8
    points = [
        Point(level, kind, 1, "errors", frames, round(fer * frames), ml_errors=fer * frames * bound_share)
        for level, fer in zip(levels, fers, strict=True)
    ]
    return Curve(tuple(points), {"algorithm": "ml", **settings})


@pytest.mark.parametrize(
    ("kind", "levels", "gap"),
    [("ebn0", [1, 2, 3], 0.5), ("sigma", [1, 0.1, 0.01], 10), ("p", [0.5, 0.4, 0.3], 0.05)],
)
def test_the_loss_is_the_horizontal_gap_and_is_never_extrapolated(kind, levels, gap):
    bp = straight_line(kind, levels, [1e-1, 1e-3, 1e-5])
    exact = losses(bp, straight_line(kind, levels[::-1], [1e-6, 1e-4, 1e-2]))
    assert [loss.loss for loss in exact] == [None, pytest.approx(gap), pytest.approx(gap)]
    assert exact[2].error == pytest.approx((1e-3 + 0.25e-4 + 0.25e-2) ** 0.5 * 2 * gap / 4.605, rel=1e-3)
    bracket = losses(bp, straight_line(kind, levels, [1e-2, 1e-4, 0], bound_share=10**-0.5, osd=2))
    assert [loss.at_most for loss in bracket] == [None, pytest.approx(1.5 * gap), None]


def test_both_curves_count_the_frames_of_a_plain_simulation():
    code = tanner.code(SHORT)
    found = tanner.compare(code, ebn0=[0, 1.5, 3], errors=150, seed=4, jobs=1, samples=20)
    assert found.optimum == tanner.simulate(
        tanner.ExactDecoder(code, "ml"), ebn0=[0, 1.5, 3], errors=150, seed=4
    )
    for bp, best in zip(found.bp, found.optimum, strict=True):
        assert bp == tanner.simulate(code, ebn0=best.noise, frames=best.frames, seed=4, jobs=1)[0]
    assert 0.2 < found.losses[-1].loss < 1.5 and "BP loses" in found.summary()[0]
    assert found.entropy.samples == 20 and found.ensemble.limits.bp == pytest.approx(0.8809, abs=1e-3)
    assert len(style.render(tanner.plots.comparison, found).axes) == 3


def test_a_longer_code_is_bracketed_with_the_same_bp():
    bp = tanner.Decoder(tanner.code(LONG), iterations=20)
    found = tanner.compare(bp, ebn0=[0, 1, 2], errors=40, jobs=1)
    assert (found.is_exact, found.entropy, found.optimum.settings["iterations"]) == (False, None, 20)
    assert 0.3 < found.losses[-1].loss <= found.losses[-1].at_most < 1.5
    legend = style.render(tanner.plots.comparison, found).axes[0].get_legend()
    assert {"BP", "BP + OSD-3", "ML bound"} <= {text.get_text() for text in legend.get_texts()}


@pytest.mark.parametrize(
    ("channel", "noise", "cause"), [("bec", {"p": 0.2}, "256 MB"), ("rayleigh", {"ebn0": 3}, "rayleigh")]
)
def test_error_rates_stand_without_an_entropy_curve(channel, noise, cause, monkeypatch):
    monkeypatch.setattr("tanner.exact.erasure_order.dense_cost", lambda *sizes: -1)
    found = tanner.compare(tanner.code(SHORT), channel=channel, frames=50, **noise)
    assert found.entropy is None and found.bp[0].frames == 50 and cause in found.summary()[-1]


def test_an_interrupt_keeps_the_finished_levels():
    def stop(found):
        raise KeyboardInterrupt

    found = tanner.compare(tanner.code(SHORT), ebn0=[1, 2], errors=5, progress=stop)
    assert found.interrupted and len(found.bp) == len(found.optimum) == 1


def test_levels_past_one_without_errors_are_skipped():
    found = tanner.compare(tanner.code(SHORT), ebn0=[12, 13], max_frames=50, entropy=False)
    assert found.bp.skipped == found.optimum.skipped == (13,) and "No loss" in found.summary()[0]


def test_bp_is_followed_down_its_waterfall_where_the_optimum_no_longer_fails():
    code = tanner.code("regular:dv=3,dc=6,n=1000,seed=1")
    found = tanner.compare(code, channel="bec", p=[0.5, 0.47, 0.43, 0.41, 0.39], errors=10, entropy=False)
    assert [point.frame_errors for point in found.optimum] == [10, 10, 0, 0, 0]
    assert found.bp[-1].frame_errors == 10 and max(point.frames for point in found.optimum) < 5000
    # At finite length BP falls short of its threshold, so the loss exceeds the gap between the two.
    assert 0.48815 - 0.42944 < found.losses[3].loss < 0.5 - 0.41


def test_the_command_prints_plots_and_resumes(cli, tmp_path):
    files = "--plot", tmp_path / "figure.svg", "--out", tmp_path / "counts.csv"
    command = "compare", LONG, "--channel", "bec", "--p", "0.5,0.42,0.35", "--errors", 20, "--samples", 5
    first = cli(*command, *files)
    assert first.status == 0 and all(text in first.out for text in ("ML FER", "loss (p)", "H(X|Y)", "0.500"))
    assert "GEXIT" in (tmp_path / "figure.svg").read_text()
    facts = json.loads(cli(*command, "--out", tmp_path / "counts.csv", "--json").out)
    assert [point["frame_errors"] for point in facts["optimum"]["points"]] == [20] * 3
    assert facts["summary"][0] in first.out and len(facts["entropy"]["entropy_error"]) == 200
    assert len(tanner.read_results(tmp_path / "counts.csv")) == 2


def test_bitwise_map_is_compared_on_the_bit_error_rate(cli):
    outcome = cli("compare", SHORT, "--ebn0", "0:1:3", "--optimum", "map", "--no-entropy")
    assert "At BER" in outcome.out and "H(X|Y)" not in outcome.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([SHORT], "give the noise"),
        ([SHORT, "--ebn0", 1, "--optimum", "ml", "--osd", 2], "not both"),
        ([SHORT, "--ebn0", 1, "--optimum", "best"], "optimum must be"),
        ([SHORT, "--ebn0", 1, "--samples", 1], "samples must be"),
        ([SHORT, "--ebn0", 1, "--plot", "figure.doc"], "must end in"),
        (["regular:dv=3,dc=6,n=200", "--ebn0", 1, "--optimum", "ml"], "past exact decoding"),
        (["regular:dv=3,dc=6,n=20000", "--ebn0", 1], "compare it on the bec"),
    ],
)
def test_a_wrong_command_stops_before_any_work(cli, arguments, cause):
    outcome = cli("compare", *arguments)
    assert (outcome.status, outcome.out) == (2, "") and cause in outcome.err


@pytest.mark.slow
def test_the_example_reaches_the_bound_of_macris(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["macris.py", str(tmp_path / "macris.png")])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "macris.py"), run_name="__main__")
    assert "BP 0.8809 <= MAP <= 0.9487 < Shannon 0.9787" in capsys.readouterr().out
    assert (tmp_path / "macris.png").stat().st_size > 10_000

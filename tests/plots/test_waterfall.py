import dataclasses
import math

import numpy as np
import pytest
from matplotlib.figure import Figure

import tanner
from tanner import Curve, InputError, InputWarning, Point
from tanner.plots import style
from tanner.plots.curve_labels import default_labels
from tanner.plots.error_rates import waterfall

SETTINGS = {
    "code": "mine",
    "n": 128,
    "k": 64,
    "algorithm": "sum-product",
    "iterations": 50,
    "channel": "awgn",
}
REGULAR = "regular:dv=3,dc=6"


def curve(levels=(3, 1, 5), kind="ebn0", **settings):
    counts = zip(levels, (10, 100, 0), strict=True)
    points = [Point(x, kind, 64, frames=1000, frame_errors=e, bit_errors=4 * e) for x, e in counts]
    return Curve(tuple(points), SETTINGS | settings)


def draw(*curves, **options):
    return style.render(waterfall, *curves, **options).axes[0]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def line(ax, start):
    (found,) = (each for each in ax.lines if each.get_label().startswith(start))
    return found


def test_points_have_exact_intervals_and_no_errors_make_an_arrow():
    given = curve()
    ax = draw(given)
    data, _, (bars,) = ax.containers[0]
    assert data.get_xydata().tolist() == [[1, 0.1], [3, 0.01]]
    ends = np.array(bars.get_segments())[:, :, 1]
    assert ends == pytest.approx(np.array([(p.fer_low, p.fer_high) for p in (given[1], given[0])]))
    assert ax.lines[-1].get_xydata().tolist() == [[5, pytest.approx(1 - 0.025**0.001)]]
    assert ax.get_yscale() == "log"
    assert ax.get_ylim()[0] == pytest.approx(1e-3)


def test_bit_error_rates():
    assert draw(curve(), rates="ber").lines[0].get_ydata() == pytest.approx([0.1 / 16, 0.01 / 16])
    assert legend(draw(curve(), rates="both")) == ["FER", "BER"]
    assert legend(draw(curve(), curve(), labels=["a", "b"], rates="both")) == ["a", "b", "FER", "BER"]


def test_a_curve_without_any_error_still_plots():
    ax = draw(Curve(curve()[2:], SETTINGS))
    assert ax.get_ylim()[0] < 0.0036 < ax.get_ylim()[1]
    assert style.image(ax, dpi=30).startswith(b"\x89PNG")


def test_curves_are_converted_to_the_noise_of_the_axes_that_they_join():
    ax = Figure().subplots()
    assert waterfall(curve(), ax=ax) is ax
    waterfall([curve(kind="esn0"), curve(kind="esn0", modulation="16qam")], curve(kind="sigma"), ax=ax)
    firsts = [container[0].get_xdata()[0] for container in ax.containers]
    half = 10 * math.log10(2)
    assert firsts == pytest.approx([1, 1 + half, 1 - half, -20 * math.log10(3)])
    assert len({container[0].get_color() for container in ax.containers}) == len(legend(ax)) == 4


def test_labels_say_what_differs():
    heading, labels = default_labels([curve(), curve(iterations=5), curve(iterations=5)])
    assert (heading, labels) == (
        "mine, sum-product",
        ["50 iterations", "5 iterations (1)", "5 iterations (2)"],
    )
    heading, labels = default_labels([curve(), curve(osd=2)])
    assert (heading, labels) == ("mine", ["sum-product", "sum-product, OSD order 2"])
    assert default_labels([curve(channel="rayleigh")]) == ("", ["mine, sum-product, Rayleigh"])


def test_users_text_stays_text():
    name = r"_a$\frac{$<script>"
    ax = draw(curve(code=name), curve(), title=name)
    assert len(legend(ax)) == 2
    assert b"<script>" not in style.image(ax, "svg")


@pytest.mark.parametrize("kind", ["ebn0", "sigma"])
def test_the_legend_hides_no_point(kind):
    ax = draw(
        curve((2, 1, 3)), curve((2.5, 1.5, 3), iterations=5), rates="both", lines="shannon,normal", x=kind
    )
    ax.figure.draw_without_rendering()
    points = np.concatenate([each.get_xydata() for each in ax.lines if each.get_marker() != "None"])
    assert not ax.get_legend().get_window_extent().count_contains(ax.transData.transform(points))


def test_many_curves_get_room_for_their_legend():
    ax = draw([curve(iterations=i) for i in range(30)])
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert 0 <= box.y0 < box.y1 < ax.bbox.y0
    assert ax.bbox.height > 3 * ax.figure.dpi


@pytest.mark.parametrize("modulation", ["bpsk", "qpsk"])
def test_lines_stand_at_the_published_limits(modulation):
    ax = draw(curve(modulation=modulation), lines="all", code=tanner.ensemble(REGULAR))
    levels = [line(ax, name).get_xdata()[0] for name in ("BP", "MAP", "Shannon")]
    assert levels == pytest.approx([1.1014, 0.4576, 0.1871], abs=1e-4)
    assert ax.get_xlim()[0] < 0.1871
    assert ax.get_ylim()[0] == pytest.approx(1e-3)
    x, fer = line(ax, "Normal").get_data()
    assert np.interp(-3, np.log10(fer[::-1]), x[::-1]) == pytest.approx(2.5, abs=0.1)


def test_lines_on_the_erasure_channel_from_thresholds_already_known():
    limits = tanner.threshold(tanner.ensemble(REGULAR), channel="bec")
    ax = draw(curve((0.3, 0.4, 0.2), "p", channel="bec"), lines=["bp", "normal"], code=limits)
    assert line(ax, "BP").get_xdata()[0] == pytest.approx(0.42944, abs=1e-5)
    assert ax.get_xlabel().startswith("Erasure")


def test_each_rate_gets_its_own_shannon_limit():
    ax = draw(curve(), curve(n=256, k=128), curve(n=192), lines="shannon")
    assert legend(ax)[3:] == ["Shannon limit, 0.19 dB", "Shannon limit, −0.50 dB"]


@pytest.mark.parametrize(
    ("settings", "name", "cause"),
    [
        ({}, "bp", "give code"),
        ({"n": None}, "shannon", "n and k"),
        ({"modulation": "cpm"}, "normal", "cpm"),
    ],
)
def test_a_line_that_does_not_exist_says_why(settings, name, cause):
    with pytest.warns(InputWarning, match=cause):
        assert len(legend(draw(curve(**settings), lines=name))) == 1


@pytest.mark.parametrize(
    ("curves", "options", "cause"),
    [
        ([], {}, "no points"),
        ([dataclasses.replace(curve(), points=())], {}, "no points"),
        (["results.csv"], {}, "expected curves"),
        ([curve(), curve(kind="p")], {}, "cannot share an axis"),
        ([curve(), curve()], {"labels": "one"}, "2 curves, but 1 given"),
        ([curve()], {"lines": "bp,gallager"}, "lines must be one of"),
        ([curve()], {"rates": "ser"}, "rates must be one of"),
        ([curve()] * 101, {}, "past the limit"),
    ],
)
def test_bad_input(curves, options, cause):
    with pytest.raises(InputError, match=cause):
        draw(*curves, **options)

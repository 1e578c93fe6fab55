import json
import math
import shlex
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner import Curve, Point
from tanner.studies.report.page import Part, Report
from tanner.studies.report.simulated import lowest_decade
from tanner.studies.report.sweep import Grid, sweep

NAME = "<b>a & $x_{$ 'q'.alist"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def parts_of(report):
    return {part.title: part for part in report.parts}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("report")


@pytest.fixture(scope="module")
def small(folder):
    tanner.write_alist(tanner.code("regular:dv=3,dc=6,n=24"), folder / NAME)
    return tanner.report(folder / NAME, folder / "report.html", seconds=0.5, seed=3, jobs=1)


def test_a_small_code_gets_every_part(small):
    assert [part.absent for part in small.parts] == [None] * 7
    assert all(part.commands for part in small.parts)
    assert parts_of(small)["Thresholds"].findings == {"Shannon limit": "0.19 dB", "BP threshold": "1.10 dB"}
    assert len(parts_of(small)["Gap to the optimal decoder"].pictures) == 3


def test_the_page_stands_alone_and_names_stay_text(small, folder):
    page = Page((folder / "report.html").read_text("utf-8"))
    assert NAME in page.texts
    assert not {"script", "b"} & set(page.tags)
    assert page.tags.count("img") >= 10
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert Page(small._repr_html_()).tags == ["iframe"]


def test_the_commands_give_the_reports_numbers_again(small, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parts = parts_of(small)

    def again(title):
        words = shlex.split(parts[title].commands[0].partition(" --plot")[0])
        outcome = cli(*words[1:], "--json")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    counts = [
        [f"{p['noise']:g}", str(p["frames"]), str(p["frame_errors"])] for p in again("Waterfall")["points"]
    ]
    assert counts == [row[:3] for row in parts["Waterfall"].table.rows]
    gap, compared = parts["Gap to the optimal decoder"], again("Gap to the optimal decoder")
    assert [str(point["frames"]) for point in compared["optimum"]["points"]] == [r[1] for r in gap.table.rows]
    assert " ".join(compared["summary"]) == gap.paragraphs[0]
    tallies = [point["verdicts"]["counts"].values() for point in again("Why frames fail")["points"]]
    rows = [list(map(str, row)) for row in zip(*tallies, strict=True)]
    assert rows == [row[1:] for row in parts["Why frames fail"].table.rows[:-1]]
    assert again("One frame explained")["summary"] in parts["One frame explained"].paragraphs


def made_up(centre, width, seconds_per_frame=1e-9):
    """Stands for the simulation of a code with a Gaussian waterfall."""

    def measure(ebn0, frames=None, errors=None, max_frames=None, max_seconds=None):
        fer = max(math.erfc((ebn0 - centre) / width) / 2, 1e-30)
        frames = frames or min(math.ceil(errors / fer), max_frames, int(max_seconds / seconds_per_frame))
        failed = min(round(fer * frames), errors or frames)
        return Point(ebn0, "ebn0", 1, frames=frames, frame_errors=failed, seconds=frames * seconds_per_frame)

    return measure


@given(st.integers(100, 100_000), st.floats(-2, 8))
def test_the_sweep_finds_the_waterfall_however_far_from_the_threshold(k, centre):
    found = sweep(made_up(centre, 9 / k**0.5), Grid.around(1.1, "awgn", k), 1.1, seconds=20)
    assert found.points[0].fer > 0.1
    assert found.points[-1].fer < 1e-4
    assert 5 <= len(found.points) <= 16
    assert all(point.frames <= found.max_frames for point in found.points)


def test_the_steps_widen_for_a_code_without_a_waterfall():
    assert sweep(made_up(3, 3), Grid.around(0.2, "awgn", 5000), 0.2, 20).points[-1].fer < 1e-2


def test_probabilities_fall_steadily_and_stay_in_range():
    grid = Grid.around(0.11, "bsc", 4)
    levels = [grid.level(number) for number in grid.numbers]
    assert levels == sorted(set(levels), reverse=True)
    assert 0 < levels[-1] < 1e-5 < levels[0] <= 0.5


def test_a_slow_code_stops_at_fewer_errors():
    assert sweep(made_up(1, 0.05, seconds_per_frame=0.1), Grid.around(1, "awgn", 10**5), 1, 21).errors == 20


def test_the_lowest_decade_is_read_between_well_measured_points():
    counts = [(1, 10**3, 100), (2, 10**5, 20), (3, 10**7, 1)]
    curve = Curve(tuple(Point(x, "ebn0", 1, frames=f, frame_errors=e) for x, f, e in counts), {})
    assert lowest_decade(curve) == (-3, pytest.approx(1 + 2 / math.log10(500)))
    assert lowest_decade(Curve(curve[:1], {})) is None


def test_a_name_that_is_not_text_still_saves(tmp_path):
    Report("caf\udce9.alist", "", (Part("Title", absent="Why."),)).save(tmp_path / "a.html")
    assert {"caf?.alist", "Why."} <= set(Page((tmp_path / "a.html").read_text("utf-8")).texts)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("regular:dv=3,dc=6,n=24 -o h.alist", "must end in .html"),
        ("regular:dv=3,dc=6,n=24 -o no/a.html", "no folder"),
        ("regular:dv=3,dc=6,n=24 -o a.html --channel optical", "channel must be"),
        ("regular:dv=3,dc=6,n=24 -o a.html --seconds 0", "seconds must be"),
        ("regular:dv=3,dc=6 -o a.html", "give n"),
        ("none.alist -o a.html", "none.alist"),
    ],
)
def test_bad_input_stops_before_any_work(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    outcome = cli("report", *arguments.split())
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_every_command_of_a_report_runs(small, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in (command for part in small.parts for command in part.commands):
        assert cli(*shlex.split(command)[1:]).status == 0, command
    assert len(list(tmp_path.glob("*.pdf"))) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "channel", "absent"),
    [
        ("lte:k=40", "awgn", []),
        ("nr:k=100,n=300", "bsc", []),
        ("wifi:n=648,rate=5/6", "bec", []),
        ("regular:dv=3,dc=6,n=4000", "rayleigh", ["Gap to the optimal decoder"]),
    ],
)
def test_families_and_channels(code, channel, absent):
    report = tanner.report(code, channel=channel, seconds=0.5, jobs=1)
    assert [part.title for part in report.parts if part.absent] == absent
    fers = [float(row[3].lstrip("<")) for row in parts_of(report)["Waterfall"].table.rows]
    assert fers[0] > 0.1
    assert fers[-1] < fers[0]


@pytest.mark.slow
def test_a_code_built_in_python_without_a_threshold_says_so():
    report = tanner.report(tanner.LDPCCode([[1, 1, 1, 0], [0, 1, 1, 1]], punctured=[1, 2]), seconds=0.1)
    assert "Shannon limit" in parts_of(report)["Thresholds"].absent
    assert parts_of(report)["Waterfall"].commands[0].startswith("tanner simulate CODE ")

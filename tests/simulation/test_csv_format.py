"""The results file, as pandas and spreadsheets read and write it."""

import csv
import re

import pandas as pd
import pytest

import tanner
from tanner.simulation import csv_format


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results.csv"


@pytest.fixture
def run(hamming, out):
    def simulate(errors=30, **keywords):
        return tanner.simulate(hamming, ebn0=[-0.5, 1.125, 7], errors=errors, seed=10**15 + 1, **keywords)

    return simulate


def resave(path, change, encoding="utf-8", **dialect):
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(change(rows))


def numbers(show):
    def cell(text):
        return show(float(text)) if re.fullmatch(r"-?[\d.]+(e-?\d+)?", text) else text

    return lambda rows: [list(map(cell, row)) for row in rows]


def with_cell(column, text):
    def change(rows):
        rows[2][rows[0].index(column)] = text
        return rows

    return change


RESAVES = {
    "Excel": {"change": numbers("{:.9G}".format), "encoding": "utf-8-sig"},
    "decimal commas": {"change": numbers(lambda x: f"{x:.9G}".replace(".", ",")), "delimiter": ";"},
    "thousands": {"change": numbers("{:,.4f}".format)},
    "European thousands": {
        "change": numbers(lambda x: f"{x:_.4f}".replace(".", ",").replace("_", ".")),
        "delimiter": ";",
    },
    "tabs, all quoted": {"change": list, "delimiter": "\t", "quoting": csv.QUOTE_ALL},
    "sorted, columns moved": {"change": lambda rows: [row[::-1] for row in [rows[0], *rows[:0:-1]]]},
    "title and total": {"change": lambda rows: [["My run"], [], *rows, ["", ""], ["Total", "", "90"]]},
    "joined to itself": {"change": lambda rows: rows + rows},
}


@pytest.mark.parametrize("how", RESAVES)
def test_a_resaved_file_reads_and_resumes(run, out, how):
    curve = run(out=out)
    resave(out, **RESAVES[how])
    assert tanner.read_results(out) == [curve]
    longer = run(errors=40, out=out)
    assert len(longer.resumed) == 3
    assert tanner.read_results(out) == [longer] == [run(errors=40)]


def test_pandas_reads_and_writes_it(run, out):
    curve = run(out=out)
    table = pd.read_csv(out)
    for name, value in curve[2].to_dict().items():
        if name not in ("failed_frames", "seconds"):
            assert table[name][2] == pytest.approx(value)
    table.to_csv(out)
    assert tanner.read_results(out) == [curve]


def test_a_users_own_rows_and_columns_are_kept(run, out):
    run(out=out)
    resave(out, lambda rows: [["My run"], *([f"note {i}", *row] for i, row in enumerate(rows)), ["The end"]])
    run(errors=40, out=out)
    table = pd.read_csv(out, skiprows=1)
    assert out.read_text().startswith("My run\n")
    assert table["note 0"].tolist() == ["note 1", "note 2", "note 3", "The end"]
    assert table["frame_errors"][:3].tolist() == [40] * 3


def test_a_whole_last_row_is_not_taken_for_a_torn_one(run, out):
    curve = run(out=out)
    resave(out, lambda rows: [*rows[:-1], [*rows[-1][:-1], ""]])
    with pytest.warns(tanner.InputWarning, match="line 4: the counts were changed"):
        assert tanner.read_results(out) == [curve]


def test_changed_counts_are_read_but_never_resumed(run, out):
    run(out=out)
    resave(out, with_cell("total_iterations", "1.23457E+11"))
    before = out.read_text()
    with pytest.warns(tanner.InputWarning, match="line 3: the counts were changed"):
        assert tanner.read_results(out)[0][1].total_iterations == 123_457_000_000
    with pytest.raises(tanner.InputError, match="line 3 was changed"):
        run(errors=40, out=out)
    assert out.read_text() == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (with_cell("frames", "many"), "line 3: frames must be a number"),
        (with_cell("frames", "1e999"), "line 3: frames must be a number"),
        (with_cell("frames", "3"), "line 3: its counts contradict"),
        (with_cell("noise", "1,5"), "line 3: noise must be a number"),
        (with_cell("noise", "01-May"), "line 3: noise must be a number"),
        (with_cell("k", "0"), "line 3: k must be at least 1"),
        (with_cell("format_version", "2"), "line 3: .* newer tanner"),
        (lambda rows: [*rows[:2], rows[2][:20], rows[3]], "line 3: the row is incomplete"),
        (lambda rows: [row[:19] + row[20:] for row in rows], "line 1: the column frames is missing"),
    ],
)
def test_damage_is_named_and_left_alone(run, out, change, cause):
    run(out=out)
    resave(out, change)
    before = out.read_bytes()
    for use in (tanner.read_results, lambda path: run(out=path)):
        with pytest.raises(tanner.InputError, match=f"results.csv: {cause}"):
            use(out)
    assert out.read_bytes() == before


def test_a_missing_or_oversized_file_is_named(run, out, monkeypatch):
    with pytest.raises(tanner.InputError, match=r"results\.csv: No such file"):
        tanner.read_results(out)
    run(out=out)
    monkeypatch.setattr("tanner.simulation.saved.MAX_BYTES", 100)
    with pytest.raises(tanner.InputError, match="limit"):
        tanner.read_results(out)


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "-x", "+x", " =x", "'quoted'", 'two\nlines, "é"; x'])
def test_a_name_stays_text(hamming, out, name):
    tanner.simulate(tanner.LDPCCode(hamming.parity_check, name=name), ebn0=-1, errors=1, out=out)
    assert pd.read_csv(out)["code"][0][0] not in "=@-+ "
    assert tanner.read_results(out)[0].settings["code"] == name


def test_every_setting_and_count_has_a_column(run):
    curve = run()
    assert {*curve.settings, *curve[0].to_dict()} <= set(csv_format.COLUMNS)

from pathlib import Path

import pytest

import tanner

AFF3CT = Path(__file__).parents[1] / "data" / "aff3ct_output.txt"


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Results of two decoders, for a matrix file."""
    monkeypatch.chdir(tmp_path)
    tanner.write_alist(tanner.code("regular:dv=3,dc=6,n=96"), "h.alist")
    for iterations in (5, 50):
        decoder = tanner.Decoder(tanner.code("h.alist"), iterations=iterations)
        tanner.simulate(decoder, ebn0=[1, 2], frames=64, jobs=1, out="results.csv")
    return "results.csv"


def test_saved_results_and_aff3ct_share_a_figure(cli, saved):
    outcome = cli("plot", saved, AFF3CT, "-o", "a.svg", "--lines", "all", "--title", "$5")
    figure = Path("a.svg").read_text()
    assert outcome.status == 0
    for text in (
        "5 iterations",
        "AFF3CT: LDPC (96,48) example",
        "BP threshold, 1.10 dB",
        "Normal approx",
        "$5",
    ):
        assert text in figure
    assert "no bp line for AFF3CT" in outcome.err


def test_curves_are_chosen_and_labelled(cli, saved):
    assert cli("plot", saved, "-o", "a.svg", "--only", "50 iter", "--label", "Mine").status == 0
    assert "Mine" in Path("a.svg").read_text()


def test_a_matrix_file_that_has_changed_gives_no_threshold(cli, saved):
    Path("h.alist").rename("moved.alist")
    tanner.write_alist(tanner.code("regular:dv=5,dc=10,n=96"), "h.alist")
    assert "no bp line" in cli("plot", saved, "-o", "a.svg", "--lines", "bp").err
    assert "BP threshold" not in Path("a.svg").read_text()
    assert cli("plot", saved, "-o", "a.svg", "--lines", "bp", "--code", "moved.alist").status == 0
    assert "BP threshold, 1.10 dB" in Path("a.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("none.csv -o a.png", "none.csv: No such file"),
        ("h.alist -o a.png", "neither"),
        ("results.csv -o results.csv", "must end in"),
        ("results.csv -o a.png --only int8", "matches none of"),
        ("results.csv -o a.png --lines bp --code wifi:n=648,rate=1/2", "not the code of any"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(cli, saved, arguments, cause):
    outcome = cli("plot", *arguments.split())
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert cause in outcome.err
    assert not Path("a.png").exists()

import csv
import json

import pytest

import tanner

REGULAR = "regular:dv=3,dc=6"


def test_threshold_prints_the_limits_and_their_gaps(cli):
    status, out, _ = cli("threshold", REGULAR)
    assert status == 0
    for text in "0.880910", "1.1014", "upper bound", "0.948683", "0.4576", "0.978694", "0.1871", "0.9143":
        assert text in out


def test_threshold_of_typed_fractions_as_json(cli):
    facts = json.loads(
        cli("threshold", "--lambda", "3:1", "--rho", "x^6", "--nodes", "--channel", "bec", "--json").out
    )
    assert (facts["bp"], facts["map_upper"], facts["shannon"]) == pytest.approx((0.42943981, 0.48815088, 0.5))
    assert facts["gaps"]["bp_to_shannon"] == pytest.approx(0.5 - 0.42943981)
    assert facts["bp_ebn0"] is None


def test_threshold_of_a_code_names_its_ensemble_and_both_rates(cli):
    out = cli("threshold", "lte:k=40", "--channel", "bec").out
    assert "(13, 15) turbo ensemble" in out
    assert "0.30303 true, 0.333333 by design" in out


def test_gexit_saves_its_curve(cli, tmp_path):
    assert cli("gexit", REGULAR, "--sigma", "0.8,1", "-o", tmp_path / "curve.csv").status == 0
    with (tmp_path / "curve.csv").open() as file:
        rows = [*csv.DictReader(file)]
    assert [float(row["bp"]) for row in rows] == pytest.approx([0, 0.539145], abs=1e-6)
    printed = cli("gexit", REGULAR, "--channel", "bec", "--json", "-o", tmp_path / "curve.json").out
    assert json.loads(printed) == json.loads((tmp_path / "curve.json").read_text())


def test_evolve_and_exit(cli):
    facts = json.loads(cli("evolve", REGULAR, "--sigma", 0.8, "--iterations", 1, "--densities", "--json").out)
    assert facts["message_error"][1] == pytest.approx(0.081221, abs=1e-6)
    assert len(facts["message_density"][1]) == len(facts["llr"])
    assert "curves is closed" in cli("exit", REGULAR, "--ebn0", 0.9, "--iterations", 2).out


def test_a_design_is_read_by_threshold_and_by_the_constructions(cli, tmp_path):
    saved = tmp_path / "best.json"
    designed = cli(
        "design", "--rate", "1/2", "--max-degree", 5, "--channel", "bec", "--low-floor", "-o", saved
    ).out
    assert cli("threshold", saved, "--channel", "bec").out.partition("\n")[2] in designed
    assert tanner.code(f"peg:file={saved},n=400").rate == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "command",
    [
        ["threshold", "coupled:dv=3,dc=6,L=4"],
        ["gexit", REGULAR],
        ["evolve", REGULAR, "-p", 0.4],
        ["exit", "wifi:n=648,rate=1/2", "-p", 0.3],
    ],
)
def test_figures(cli, tmp_path, command):
    assert cli(*command, "--channel", "bec", "--plot", tmp_path / "figure.svg").status == 0
    assert "<svg" in (tmp_path / "figure.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["threshold"], "give either"),
        (["threshold", REGULAR, "--rho", 6], "give either"),
        (["threshold", "--lambda", "2:0.3,3:0.3", "--rho", 6], "sum to 0.6"),
        (["threshold", "--lambda", "2:-0.3,3:1.3", "--rho", 6], "at least 0"),
        (["threshold", "regular:dv=6,dc=3"], "between 0 and 1"),
        (["threshold", "--lambda", "1:0.1,3:0.9", "--rho", 6], "no threshold"),
        (["threshold", REGULAR, "--channel", "air"], "one of"),
        (["threshold", REGULAR, "--plot", "figure.doc"], "must end in"),
        (["threshold", "absent.json"], "absent.json"),
        (["exit", "coupled:dv=3,dc=6,L=4", "--ebn0", 1], "wave"),
        (["evolve", REGULAR], "give the noise"),
        (["design", "--rate", "3/2"], "between 0 and 1"),
        (["design", "--rate", "half"], "half"),
    ],
)
def test_bad_input_gets_one_line_and_no_number(cli, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_out_does_not_overwrite_the_ensemble(cli, tmp_path):
    (path := tmp_path / "mine.json").write_text(text := '{"lambda": 3, "rho": 6}')
    assert cli("gexit", path, "-o", path).status == 2
    assert path.read_text() == text

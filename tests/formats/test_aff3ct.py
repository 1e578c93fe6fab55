from pathlib import Path

import pytest

from tanner import InputError
from tanner.formats.aff3ct import read_aff3ct

# Invented counts, in AFF3CT's layout. The code has 8 CRC bits, which are not message bits.
SAMPLE = (Path(__file__).parents[1] / "data" / "aff3ct_output.txt").read_text()
LAST_ROW = SAMPLE.splitlines()[-1]


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "run.txt").write_text(text, "utf-8", newline="")
        return read_aff3ct(tmp_path / "run.txt")

    return run


def test_rates_come_from_the_counts(read):
    (curve,) = read(SAMPLE)
    assert [(point.noise, point.noise_kind) for point in curve] == [(1, "ebn0"), (3, "ebn0"), (7, "ebn0")]
    assert [point.fer for point in curve] == [100 / 163, 100 / 3001, 3 / 129e6]
    assert curve[0].ber == pytest.approx(700 / 163 / 48, rel=1e-12)
    assert [point.seconds for point in curve] == [0, 717, 111 * 3600 + 468]
    assert [point.stop_reason for point in curve] == ["errors", "errors", "interrupted"]
    stated = {"code": "LDPC (96,48) example", "n": 96, "k": 48, "channel": "awgn", "modulation": "bpsk"}
    assert stated.items() <= curve.settings.items()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("||", "|").replace("  ", "\t"),
        lambda text: text.replace("#", "\x1b[1m#\x1b[0m").replace("FRA", "\x1b[1mFRA\x1b[0m"),
        lambda text: text.replace("  x", "  x # stopped | by hand") + "# 4.99 | 8.00 || 9 | 9 | 9 | 1 | 1\n",
        lambda text: text.replace(
            LAST_ROW, "3.99 | 7.00 || 9 | 0 | 0 | 1 | 1 || 1 | 00h09'00 *\r" + LAST_ROW
        ),
        lambda text: text.replace("||    2.500 |", "|| 1 | 2 | 3 || 2.5 |") + "(WW) a warning\n",
    ],
    ids=["windows", "spacing", "colours", "comments", "progress", "row of another version"],
)
def test_layout_does_not_matter(read, change):
    assert read(change(SAMPLE)) == read(SAMPLE)


def test_a_bare_table_gives_k_from_its_ber_and_is_named_after_the_file(read):
    (curve,) = read(SAMPLE[SAMPLE.index("#    Es/N0") :])
    assert (curve[0].k, curve.settings["code"], curve.settings["rate"]) == (48, "run", None)


def test_the_noise_is_what_was_asked_for(read):
    (curve,) = read(SAMPLE.replace("EBN0", "ESN0"))
    assert (curve[0].noise, curve[0].noise_kind) == (-2.01, "esn0")
    (curve,) = read(
        "# * Channel\n# ** Type = BSC\n# EP | FRA | BE | FE | BER | FER\n.05 | 10 | 4 | 2 | .1 | .2"
    )
    assert (curve[0].noise, curve[0].noise_kind, curve.settings["channel"]) == (0.05, "p", "bsc")


def test_appended_runs_stay_apart(read):
    first, second = read(SAMPLE + SAMPLE[SAMPLE.index("# * Sim") :].replace("= 96", "= 144"))
    assert (len(first), len(second), first.settings["n"], second.settings["n"]) == (3, 3, 96, 144)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (LAST_ROW, LAST_ROW[:42], "line 25: this row has 4 values"),
        ("3001", "3,001", "line 24: '3,001' cannot be a value of FRA"),
        ("3001", "3.001", "line 24: '3.001' cannot be a value of FRA"),
        ("3001", "99", "line 24: FE cannot be 100"),
        (" FE |", " XX |", "line 20: the table has no column FE"),
        ("/N0", "", "line 20: the table has no noise column"),
        (SAMPLE, "", "no table"),
    ],
    ids=range(7),
)
def test_a_bad_file_names_its_line(read, old, new, cause):
    with pytest.raises(InputError, match=f"run.txt: .*{cause}"):
        read(SAMPLE.replace(old, new))

import io
import re

import matplotlib
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import tanner.plots
from tanner import InputError
from tanner.plots import style


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_the_extension_chooses_the_format_and_files_are_reproducible(tmp_path, name, start):
    settings = dict(matplotlib.rcParams)
    style.save(style.render(style.axes), tmp_path / name, dpi=50)
    first = (tmp_path / name).read_bytes()
    style.save(style.render(style.axes), tmp_path / name, dpi=50)
    assert first.startswith(start)
    assert (tmp_path / name).read_bytes() == first
    assert b"/Type3" not in first
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.csv", "must end in"),
        ("a", "must end in"),
        ("no/a.png", "no folder"),
        ("folder.png", "is a folder"),
    ],
)
def test_a_bad_name_is_refused(tmp_path, name, cause):
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(InputError, match=cause):
        style.writable(tmp_path / name)


@given(st.text("$\\_^{}%a", min_size=1, max_size=10))
@example(r"$\frac{$")
@example(r"\$a\$")
def test_a_label_is_shown_as_typed(label):
    figure, file = Figure((1, 1)), io.StringIO()
    figure.text(0, 0, style.plain(label))
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    assert re.search("<text.*>(.*)</text>", file.getvalue())[1].lstrip("\u200b") == label


def test_control_characters_and_long_names_are_tamed():
    assert style.plain("a\0\n\udcffb") == "a\ufffd \ufffdb"
    assert len(style.plain("x" * 10_000)) < 300


def test_every_public_name_is_a_function():
    assert all(callable(getattr(tanner.plots, name)) for name in tanner.plots.__all__)

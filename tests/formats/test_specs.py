import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tanner
from tanner.formats.families import FAMILIES


@pytest.mark.parametrize("family", FAMILIES)
def test_each_example_builds_and_its_name_builds_it_again(family):
    code = tanner.code(f"{family}:{FAMILIES[family].example}")
    assert 0 < code.k < code.n
    assert tanner.code(code.name).fingerprint == code.fingerprint


@pytest.mark.parametrize(
    "spec",
    [
        "wifi:rate=1/2,n=648",
        " WiFi : N = 648 , Rate = 1/2 ",
        "wifi:n=648,rate=0.5,",
        "wifi:n=6.48e2,rate=2/4",
        "wifi:n=648,rate=1/2\r\n",
    ],
)
def test_spelling_does_not_matter(spec):
    assert tanner.code(spec).name == "wifi:n=648,rate=1/2"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("wify:n=648", "did you mean wifi"),
        ("5g:k=100,n=200", "did you mean nr"),
        ("dvb-s2:n=16200,rate=1/2", "did you mean dvbs2"),
        ("polar:n=648", "choose from nr, wifi"),
        ("wifi", "give n and rate, as in wifi:n=648,rate=5/6"),
        ("wifi:648", "needs a name and a value"),
        ("wifi:n=,rate=1/2", "needs a name and a value"),
        ("wifi:n=648,rat=1/2", "did you mean rate"),
        ("wifi:n=648,n=648", "n is given twice"),
        ("wifi:n=1,944,rate=1/2", "n must be a whole number, not '1,944'"),
        ("wifi:n=648.5,rate=1/2", "whole number"),
        ("wifi:n=inf,rate=1/2", "whole number"),
        ("wifi:n=648,rate=1/0", "a fraction"),
        ("wifi:n=648,rate=1e999999999", "a fraction"),
        ("wifi:n=648,rate=1/2,rv=0+1", "no setting 'rv'"),
        ("irregular:lamda=3,rho=6,n=100", r"did you mean lambda\?"),
        ("irregular:lambda=3,rho=6,n=100,nodes=maybe", "true or false"),
        ("nr:k=100,n=200,rv=" + "+".join("0" * 100), "at most 32"),
        ("design.json", "peg:file=design.json,n="),
        (648, "expected a spec or a path"),
    ],
)
def test_bad_specs_name_the_cause(spec, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.code(spec)


def test_a_file_comes_before_a_family_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wifi").write_text("3 2\n2 2\n1 2 1\n2 2\n1 0\n1 2\n2 0\n1 2\n2 3\n")
    assert tanner.code("wifi").n == 3


KEYS = ["n", "k", "z", "rate", "bg", "rv", "qm", "ncb", "dv", "dc", "w", "seed", "girth", "circulant", "rho"]
VALUES = ["0", "1", "2", "3", "7", "48", "-1", "1/2", "1e30", "9" * 30, "nan", "x", "", "0+1", "２"]
SMALL = {
    "nr": "k=40,n=96",
    "wifi": "n=648,rate=1/2",
    "regular": "dv=3,dc=6,n=48",
    "irregular": "lambda=2:0.3+3:0.7,rho=6,n=48",
    "peg": "dv=3,dc=6,n=48",
    "protograph": "base=121/211,z=48",
    "coupled": "dv=3,dc=6,L=3,z=24",
}


@settings(max_examples=400)
@given(
    st.sampled_from(list(SMALL)), st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=2)
)
def test_any_settings_give_a_code_or_one_line(family, changes):
    stated = dict(setting.split("=") for setting in SMALL[family].split(",")) | changes
    try:
        with warnings.catch_warnings(action="ignore", category=tanner.InputWarning):
            assert tanner.code(f"{family}:" + ",".join(map("=".join, stated.items()))).k > 0
    except tanner.InputError as error:
        assert "\n" not in str(error)

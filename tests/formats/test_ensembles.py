import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner import Ensemble, InputError
from tanner.codes.ensembles import AnyEnsemble
from tanner.formats.degrees import parse
from tanner.formats.ensembles import code_or_ensemble, write_ensemble

EXPECTED = Ensemble({2: 0.25, 6: 0.75}, {8: 1})


@pytest.mark.parametrize(
    "settings",
    [
        "lambda=2:0.25+6:0.75,rho=8",
        "lambda=2:0.25,6:0.75,rho=8:1",
        "lambda=2:1/4 6:3/4, rho=8",
        "lambda=0.25x+.75*x^5,rho=x**7",
        "lambda=2:0.5+6:0.5,rho=x^8,nodes=true",
    ],
)
def test_typed_fractions(settings):
    assert tanner.ensemble(f"irregular:{settings}") == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        '{"lambda": {"2": 0.25, "6": 0.75}, "rho": {"8": 1}}',
        '\ufeff{"Lambda": {"2": 0.5, "6": 0.5}, "rho": 8, "nodes": true}\r\n',
        "# mine\r\nlambda(x) = 0.25 x + 0.75 x^{5}\r\n\r\nrho(x) = x^7\r\n",
        '// mine\n{"lambda": {"2": 0.25, "6": 0.75}, "rho": 8}',
        "λ_2 = 0.25\nλ_6 = 0.75\nρ_8 = 1",
        "lambda 2 0.25\nlambda 6 0.75\nrho 8 1\n",
        "degree,lambda,rho\n2,0.25,\n6,0.75,\n8,,1\n",
        "My design\n\nDegree;Lambda;Rho\n2;0,25;0\n6;0,75;0\n8;0;1\n;;\n",
        "degree  rho  lambda\n2 0 2.5e-1\n6 - 0.75\n8 1 0\n",
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (path := tmp_path / "degrees.txt").write_bytes(text.encode())
    assert code_or_ensemble(path) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lambda = 2:-0.2, 3:1.2\nrho = 6", "at least 0"),
        ("lambda = 1.2x^2 - 0.2x\nrho = 6", "at least 0"),
        ("lambda = 2:0.3, 3:0.5\nrho = 6", "sum to 0.8"),
        ("lambda = 6\nrho = 3", "rate is -1"),
        ("lambda = 3\nrho = 3", "rate is 0"),
        ("lambda = 3:0.5 3:0.5\nrho = 6", "twice"),
        ("lambda = 3", "rho is missing"),
        ("lambda = 3\nrho = six", "line 2"),
        ("lambda = 2:0,3 3:0,7\nrho = 6", "line 1"),
        ("degree,lambda,rho\n2,#N/A,0\n3,0.995,0\n6,0,1", "line 2"),
        ("degree lambda rho\n3 1\n6 1", "line 2"),
        ("degree,lambda,rho\n3,1,0,0,0\n6,0,1", "line 2"),
        ('{"lambda": {"3": 1}, "rho": {"6": 1}', "not valid JSON"),
        ('{"lambda": [0, 0, 1], "rho": 6}', "must map degrees"),
        ('{"base": [[3, -1]]}', "whole numbers"),
        ('{"base": [[3, 3]], "puncture": [0]}', "puncture"),
    ],
)
def test_bad_files_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, "file")


PIECES = [
    "lambda",
    "rho",
    "degree",
    '"base"',
    '"rho"',
    "x",
    "^",
    "3",
    "6",
    "0.5",
    "1e999",
    "1/0",
    *'{}[]:,;=+-"\n\t ',
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=20, max_size=20))
def test_any_text_is_read_or_refused(texts):
    for text in texts:
        with contextlib.suppress(InputError):
            assert 0 < parse(text, "file").rate < 1


def test_rounded_fractions_are_normalised_and_read_back(tmp_path):
    ensemble = Ensemble({2: 0.333, 3: 0.333, 9: 0.333}, {7: 1})
    assert ensemble.variable_edges[2] == pytest.approx(1 / 3)
    write_ensemble(ensemble, tmp_path / "saved.json")
    assert tanner.ensemble(tmp_path / "saved.json") == ensemble


def test_protographs_typed_or_saved(tmp_path):
    (tmp_path / "base.csv").write_text("0,0,1,0,2\n1,1,0,1,3\n1,2,0,2,1\n")
    (tmp_path / "base.json").write_text('{"base": [[0,0,1,0,2],[1,1,0,1,3],[1,2,0,2,1]], "punctured": [4]}')
    bases = "00102/11013/12021", "0 0 1 0 2/1 1 0 1 3/1 2 0 2 1", tmp_path / "base.csv"
    for source in [*(f"protograph:base={base},punctured=4" for base in bases), tmp_path / "base.json"]:
        found = tanner.ensemble(source)
        assert (found.base[2].tolist(), found.punctured.tolist(), found.rate) == ([1, 2, 0, 2, 1], [4], 0.5)


def test_a_length_makes_a_spec_a_code():
    for spec in "regular:dv=3,dc=6", "turbo:rate=1/2", "coupled:dv=3,dc=6,L=4":
        assert isinstance(code_or_ensemble(spec), AnyEnsemble)
    for spec in "regular:dv=3,dc=6,n=96", "turbo:k=40", "ccsds-tc:n=128":
        assert isinstance(code_or_ensemble(spec), tanner.Code)
    assert tanner.ensemble("turbo:rate=1/2").pattern.tolist() == [[1, 1], [1, 0], [0, 1]]


@pytest.mark.parametrize(
    "spec",
    [
        "regular:dv=0,dc=6",
        "coupled:dv=3,dc=7,L=4",
        "coupled:dv=3,dc=6,L=100000",
        "protograph:base=33/3",
        "protograph:base=330",
        "protograph:base=33,punctured=2",
        "turbo:rate=0",
        "turbo:rate=1",
        "turbo:puncture=1/0/0",
    ],
)
def test_bad_specs_are_refused(spec):
    with pytest.raises(InputError):
        tanner.ensemble(spec)

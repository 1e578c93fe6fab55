import json

from tanner.formats.families import FAMILIES


def test_no_code_lists_the_families(cli):
    listing = cli("info")
    examples = [family["example"] for family in json.loads(cli("info", "--json").out)["families"]]
    assert listing.status == 0
    assert [example.partition(":")[0] for example in examples] == list(FAMILIES)
    assert set(examples) <= set(listing.out.splitlines())


def test_facts_of_a_code(cli):
    facts = json.loads(cli("info", "nr:k=100,n=300", "--json").out)
    assert [facts[key] for key in ("n", "k", "known", "circulant_size")] == [300, 100, 80, 18]
    assert "96 of degree 3" in cli("info", "regular:dv=3,dc=6,n=96").out


def test_a_bad_spec_is_one_line(cli):
    assert cli("info", "wifi:n=1,rate=1/2") == (
        2,
        "",
        "tanner: wifi:n=1,rate=1/2: n must be 648, 1296 or 1944\n",
    )

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import tanner
from tanner.codes.standards.lte import qpp_table, rate_matching
from tanner.codes.standards.umts import SIZES, umts_interleaver

EXPECTED = json.loads((Path(__file__).parents[1] / "data" / "turbo_standards.json").read_text())


def digest(arrays):
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(array.astype("<i4").tobytes())
    return hashed.hexdigest()


def from_hex(text, count):
    return np.unpackbits(np.frombuffer(bytes.fromhex(text), np.uint8))[:count]


@pytest.mark.parametrize("name", [name for name in EXPECTED["interleavers"] if "/k" in name])
def test_interleavers_match_their_fingerprints(name):
    family, k = name.replace("ccsds", "ccsds-turbo").split("/k")
    assert digest([tanner.code(f"{family}:k={k}").interleaver]) == EXPECTED["interleavers"][name]


def test_every_lte_interleaver():
    assert len(qpp_table()) == 188
    orders = (tanner.code(f"lte:k={k}").interleaver for k in qpp_table())
    assert digest(orders) == EXPECTED["interleavers"]["lte/all"]


def test_every_umts_interleaver():
    assert digest(map(umts_interleaver, SIZES)) == EXPECTED["interleavers"]["umts/all"]


@pytest.mark.parametrize("case", EXPECTED["lte_encoder"], ids=lambda case: case["k"])
def test_lte_encoder_vectors(case):
    code = tanner.code(f"lte:k={case['k']}")
    assert np.array_equal(code.encode(from_hex(case["message"], code.k)), from_hex(case["output"], code.n))


def test_lte_deals_its_tail_bits_across_three_streams():
    streams = tanner.code("lte:k=40").encode(np.eye(40)[0]).reshape(-1, 3).T
    assert [np.packbits(d).tobytes().hex() for d in streams] == ["800000000050", *["f2e5cb972e50"] * 2]


def test_lte_rate_matching_equals_an_independent_implementation():
    sent = (rate_matching(k, 4 * k, rv) for k in qpp_table() for rv in range(4))
    assert digest(sent) == EXPECTED["lte_rate_matching"]


def test_lte_rate_matching_selects_bits_of_the_mother_codeword():
    message = np.random.default_rng(0).integers(0, 2, 104)
    mother = tanner.code("lte:k=104").encode(message)
    assert np.array_equal(
        tanner.code("lte:k=104,n=500,rv=3").encode(message), mother[rate_matching(104, 500, 3)]
    )
    assert sorted(tanner.code("lte:k=104,rv=1").transmitted) == list(range(324))


def test_a_limited_lte_buffer_wraps_early():
    # K = 40 has 2 rows and 64 places a stream, so 64 places hold the 44 bits of d0 alone. Version 1 then
    # starts at place 2 * (2 * 4 + 2) = 20: column 10 of the first row, a dummy, and then bit 22 of d0.
    sent = tanner.code("lte:k=40,n=88,rv=1,ncb=64").transmitted
    assert sorted(sent[:44]) == list(range(0, 132, 3))
    assert np.array_equal(sent[:44], sent[44:])
    assert sent[0] == 3 * 22


def ccsds_outputs(bits):
    """Out 0 to out 3 of the standard's shift register, through its four tail steps."""
    d1 = d2 = d3 = d4 = 0
    for bit in [*bits, *[None] * 4]:
        x = d3 ^ d4 if bit is None else bit
        d0 = x ^ d3 ^ d4
        yield x, d0 ^ d1 ^ d3 ^ d4, d0 ^ d2 ^ d4, d0 ^ d1 ^ d2 ^ d3 ^ d4
        d1, d2, d3, d4 = d0, d1, d2, d3


@pytest.mark.parametrize(
    ("rate", "order"),
    [("1/2", "0a 1a/0a 1b"), ("1/3", "0a 1a 1b"), ("1/4", "0a 2a 3a 1b"), ("1/6", "0a 1a 2a 3a 1b 3b")],
)
def test_ccsds_multiplexes_as_its_standard_says(rate, order):
    code, cycle = tanner.code(f"ccsds-turbo:k=1784,rate={rate}"), order.split("/")
    message = np.random.default_rng(1).integers(0, 2, code.k)
    out = {"a": list(ccsds_outputs(message)), "b": list(ccsds_outputs(message[code.interleaver]))}
    expected = [out[which][t][int(j)] for t in range(1788) for j, which in cycle[t % len(cycle)].split()]
    assert code.encode(message).tolist() == expected
    assert code.n == 1788 * int(rate[-1])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("lte:k=1000", "nearest sizes are 992 and 1008"),
        ("lte:k=39", "nearest size is 40"),
        ("lte:k=8000", "nearest size is 6144"),
        ("umts:k=5115", "nearest size is 5114"),
        ("ccsds-turbo:k=2000", "nearest sizes are 1784 and 3568"),
        ("ccsds-turbo:k=1784,rate=1/5", "1/2, 1/3, 1/4, 1/6"),
        ("lte:k=40,rv=4", "rv must be at most 3"),
        ("lte:k=40,n=0", "n must be at least 1"),
        ("lte:k=40,n=1e12", "n must be at most"),
        ("lte:k=40,ncb=3", "ncb must be at least 40"),
    ],
)
def test_what_a_standard_lacks_is_refused(spec, message):
    with pytest.raises(tanner.InputError, match=message):
        tanner.code(spec)

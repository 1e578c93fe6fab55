import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tanner

DATA = Path(__file__).parents[1] / "data"
FINGERPRINTS = json.loads((DATA / "ldpc_fingerprints.json").read_text())["codes"]
VECTORS = json.loads((DATA / "nr_encoder_vectors.json").read_text())["vectors"]


def spec_of(key):
    family, *parts = key.split("/")
    if family == "nr":
        return f"nr:k={FINGERPRINTS[key]['k']},bg={parts[0][2:]},z={parts[1][1:]}"
    settings = [f"{part[0].replace('r', 'rate')}={part[1:].replace('_', '/')}" for part in parts]
    return {"ccsds_ar4ja": "ar4ja", "ccsds_tc": "ccsds-tc"}.get(family, family) + ":" + ",".join(settings)


def bits(text, count):
    return np.unpackbits(np.frombuffer(bytes.fromhex(text), np.uint8), count=count)


def assert_encodes(code):
    """64 random messages give words that hold the message and zero fillers, and meet every check."""
    h = code.parity_check
    messages = np.random.default_rng(0).integers(2**64, size=(1, code.k), dtype=np.uint64)
    word = code.codeword_words(messages)[0]
    assert np.array_equal(word[: code.k], messages[0])
    assert not word[code.known].any()
    assert np.array_equal(code.encode_words(messages)[0], word[code.transmitted])
    assert not np.bitwise_xor.reduceat(word[h.indices], h.indptr[:-1]).any()


def test_every_shipped_code_has_a_fingerprint():
    assert len(FINGERPRINTS) == 2 * 51 + 12 + 21 + 9 + 1


@pytest.mark.parametrize("key", FINGERPRINTS)
def test_matrix_is_the_standards_and_encodes(key):
    code, expected = tanner.code(spec_of(key)), FINGERPRINTS[key]
    ones = code.parity_check.tocoo()
    pairs = np.column_stack([ones.row, ones.col]).astype("<i4")
    assert hashlib.sha256(pairs.tobytes()).hexdigest() == expected["sha256"]
    assert (*ones.shape, code.k) == (expected["m"], expected["n"], expected["k"])
    assert_encodes(code)


@pytest.mark.parametrize("vector", VECTORS, ids=lambda v: "k{k}-n{n}-bg{bg}-rv{rv}-qm{qm}".format(**v))
def test_nr_encoder_vectors(vector):
    spec = "nr:k={k},n={n},rv={rv},qm={qm}" + ("" if vector["bg_by_rule"] else ",bg={bg}")
    code = tanner.code(spec.format(**vector))
    assert code.parity_check.shape[0] == {1: 46, 2: 42}[vector["bg"]] * vector["z"]
    assert len(code.known) == vector["fillers"]
    assert np.array_equal(code.encode(bits(vector["message"], code.k)), bits(vector["output"], code.n))


@pytest.mark.parametrize(("k", "z", "fillers"), [(100, 18, 80), (200, 26, 60), (600, 72, 120)])
def test_small_nr_blocks(k, z, fillers):
    code = tanner.code(f"nr:k={k},rate=1/2")
    assert (code.parity_check.shape, len(code.known)) == ((42 * z, 52 * z), fillers)
    assert_encodes(code)


def test_low_rate_nr_repeats_and_the_decoder_adds_the_repeats():
    code = tanner.code("nr:k=100,n=1200")
    assert np.array_equal(code.transmitted[820:], code.transmitted[:380])
    assert len(set(code.transmitted)) == 820
    message = np.random.default_rng(1).integers(2, size=100)
    llr = 1.0 - 2.0 * code.encode(message)
    llr[:380] *= -3
    llr[820:] *= 5
    assert np.array_equal(tanner.Decoder(code).decode(llr).message, message)


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec",
    [
        "nr:k=960,n=1100,qm=4",
        "wifi:n=648,rate=5/6",
        "dvbs2:n=16200,rate=8/9",
        "ar4ja:k=1024,rate=4/5",
        "ccsds-tc",
    ],
)
def test_noisy_frames_come_back(spec):
    code, rng = tanner.code(spec), np.random.default_rng(2)
    messages = rng.integers(2, size=(3, code.k))
    llr = 2 * (1.0 - 2.0 * code.encode(messages) + rng.normal(0, 0.38, (3, code.n))) / 0.38**2
    assert np.array_equal(tanner.Decoder(code).decode(llr).message, messages)


@given(st.integers(1, 700), st.integers(1, 1500), st.sampled_from([1, 2]), st.integers(0, 3), st.data())
def test_nr_rate_matching_follows_the_standards_loop(k, symbols, bg, rv, data):
    mother = tanner.code(f"nr:k={k},bg={bg}")
    blocks, systematic, starts = {1: (66, 22, (0, 17, 33, 56)), 2: (50, 10, (0, 13, 25, 43))}[bg]
    z = mother.parity_check.shape[1] // (blocks + 2)
    qm, ncb = (
        data.draw(st.sampled_from([1, 2, 4, 6, 8, 10])),
        data.draw(st.integers(systematic * z, blocks * z)),
    )
    code = tanner.code(f"nr:k={k},n={symbols * qm},bg={bg},rv={rv},qm={qm},ncb={ncb}")
    selected, at = [], starts[rv] * ncb // (blocks * z) * z
    while len(selected) < code.n:
        column = 2 * z + at % ncb
        if not k <= column < systematic * z:
            selected.append(column)
        at += 1
    assert list(code.transmitted) == [selected[i * symbols + j] for j in range(symbols) for i in range(qm)]
    assert_encodes(code)


@pytest.mark.parametrize(
    ("spec", "n", "k"),
    [
        ("nr:k=1000,rate=3/4", 1334, 1000),
        ("nr:k=1000,rate=658/1024,qm=6", 1560, 1000),
        ("nr:k=1000,rate=0.6701", 1493, 1000),
        ("nr:k=960,n=1000", 1000, 960),
        ("nr:k=8448,bg=1", 25344, 8448),
        ("nr:k=8448,rate=1/5", 42240, 8448),
        ("nr:k=1000,n=300,bg=2,rv=2", 300, 1000),
        ("wifi:n=1944,rate=0.75", 1944, 1458),
        ("dvbs2:n=16200,rate=1/2", 16200, 7200),
        ("ar4ja:k=1024,rate=1/2", 2048, 1024),
        ("ar4ja:k=4096,rate=2/3", 6144, 4096),
        ("ccsds-tc:n=128", 128, 64),
    ],
)
def test_sizes_and_that_the_name_gives_the_code_again(spec, n, k):
    code = tanner.code(spec)
    assert (code.n, code.k) == (n, k)
    assert tanner.code(code.name).fingerprint == code.fingerprint


@pytest.mark.kernels
@pytest.mark.parametrize("spec", ["ar4ja:k=1024,rate=1/2", "ar4ja:k=1024,rate=4/5", "ccsds-tc"])
def test_encoding_by_circulants_agrees_with_elimination(spec):
    code = tanner.code(spec)
    plain = tanner.LDPCCode(code.parity_check, code.punctured, message_positions=range(code.k))
    messages = np.random.default_rng(3).integers(2, size=(130, code.k))
    assert np.array_equal(code.encode(messages), plain.encode(messages))


@pytest.mark.parametrize(
    ("settings", "first"),
    [
        ("rate=2/3,qm=2", [0, 1, 2, 3]),
        ("rate=2/3,qm=3", [0, 5400, 10800, 1]),
        ("rate=3/5,qm=3", [10800, 5400, 0, 10801]),
        ("rate=2/3,qm=4", [0, 4050, 8100, 12150]),
    ],
)
def test_dvbs2_interleaver_writes_columns_and_reads_rows(settings, first):
    code = tanner.code(f"dvbs2:n=16200,{settings}")
    assert list(code.transmitted[:4]) == first
    assert sorted(code.transmitted) == list(range(16200))


def test_ar4ja_does_not_send_its_last_columns():
    assert list(tanner.code("ar4ja:k=1024,rate=1/2").punctured) == list(range(2048, 2560))


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("wifi:n=650,rate=1/2", "n must be 648, 1296 or 1944"),
        ("wifi:n=648,rate=0.83", "rate must be 1/2, 2/3, 3/4 or 5/6"),
        ("dvbs2:n=16200,rate=9/10", "5/6 or 8/9$"),
        ("ar4ja:k=1000,rate=1/2", "k must be 1024, 4096 or 16384"),
        ("ccsds-tc:n=256", "n must be 128"),
        ("nr:k=100", "give n or rate"),
        ("nr:k=100,n=200,rate=1/2", "not both"),
        ("nr:k=200,n=100", "fewer bits"),
        ("nr:k=8449,n=20000", "at most 8,448"),
        ("nr:k=4000,n=20000,bg=2", "at most 3,840 with bg=2"),
        ("nr:k=100,n=200,bg=3", "bg must be 1 or 2"),
        ("nr:k=100,n=200,rv=4", "rv must be at most 3"),
        ("nr:k=100,n=200,qm=16", "bits per symbol"),
        ("nr:k=100,n=200,qm=6", "such as 204"),
        ("nr:k=100,n=200,z=17", "lifting sizes"),
        ("nr:k=100,n=200,z=8", "at most 80 with bg=2 and z=8"),
        ("nr:k=100,n=200,ncb=901", "ncb must be at most 900"),
        ("nr:k=100,rate=658", "at most 1"),
        ("nr:k=100,rate=0", "above 0"),
        ("nr:k=100,n=1e12", "n must be at most"),
    ],
)
def test_bad_settings_name_the_cause(spec, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.code(spec)

import io
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tanner
from tanner.formats.bits import read_bits
from tanner.formats.llr import llr_batches, read_llr
from tanner.formats.stream_writers import frame_writer
from tanner.formats.streams import BIT_FORMATS, Frames

LLR = np.array(
    [[1.5, -2, 0, 4, -0.25, np.inf, 3, 8, -1], [-7.5, 0.125, 2, -np.inf, 1, 1, -30, 0.5, 6]], np.float32
)
CODE = "wifi:n=648,rate=1/2"


def rows(array, between=",", end="\n"):
    return "".join(between.join(f"{x:g}" for x in row) + end for row in array)


def npy(*arrays):
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")

    def write(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        *[rows(LLR, between) for between in (",", ", ", ";", "\t", " ", ",\t", "  ")],
        *[rows(LLR, " ", end) for end in ("\r\n", "\r", " \n\n", ";\n", " % a frame\n", "\n# next\n", " ")],
        *[rows(LLR, between).replace(".", ",") for between in ";\t "],
        rows(LLR, '","', '"\n"').replace(".", ",").join(['"', ""])[:-1],
        rows(LLR).replace("-", "\N{MINUS SIGN}").replace("inf", "Inf"),
        "\ufeff" + rows(LLR).rstrip(),
        "Capture of Monday\n\n" + rows(LLR),
        rows(LLR, "\n"),
        "llr\r\n" + rows(LLR, "\r\n", "\r\n\r\n"),
        "".join(f"{row}\n" for row in LLR.tolist()),
        *[pd.DataFrame(LLR).to_csv(index=index) for index in (True, False)],
        pd.DataFrame(LLR).add_prefix("bit ").to_csv(sep=";", decimal=",", index_label="frame"),
        pd.Series(LLR.ravel()).to_csv(),
        pd.Series(LLR.ravel(), name="llr").to_csv(),
    ],
)
@pytest.mark.parametrize("batch", [None, 1])
def test_text_as_people_save_it(write, text, batch):
    assert np.array_equal(np.concatenate([*llr_batches(write("llr.csv", text), 9, batch=batch)]), LLR)


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        *[("x.npy", npy(LLR.reshape(shape)), None) for shape in [(2, 9), (18,), (18, 1), (1, 18), (2, 1, 9)]],
        ("x.npy", npy(np.asfortranarray(LLR, ">f8")), None),
        ("x.npy", npy(LLR.astype(np.float16)), None),
        ("x.npy", npy(*LLR), None),
        ("x", npy(LLR), None),
        ("x.f32", LLR.tobytes(), None),
        ("x.BIN", LLR.tobytes(), None),
        ("x", LLR.tobytes(), "float32"),
        ("x.bin", LLR.astype(float).tobytes(), "float64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_binary_files(write, name, content, format):
    assert np.array_equal(read_llr(write(name, content), 9, format=format, flip_sign=True), -LLR)


def test_a_capture_that_ends_mid_frame_keeps_its_whole_frames(write):
    with pytest.warns(tanner.InputWarning, match="3 values are left after 2 frames"):
        assert np.array_equal(read_llr(write("x.f32", LLR.tobytes() + bytes(14)), 9), LLR)


NOISY = np.random.default_rng(0).normal(2, 2, (20, 9))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.txt", "", "no rows of numbers"),
        ("x.f32", b"", "holds 0 values"),
        ("x.txt", rows(LLR[:, :8]), "line 1 has 8 values, but a frame has 9"),
        ("x.txt", rows(LLR.T), "transpose"),
        ("x.txt", rows(NOISY.reshape(-1, 18)), "line 1 has 18 values"),
        ("x.txt", rows(LLR) + "1,2\n", "line 3: there are 2 values"),
        ("x.txt", rows(LLR).replace("0.125", "nan"), "line 2: expected a number as value 2, but found 'nan'"),
        ("x.txt", rows(LLR).replace("0.125", ""), "line 2: .*an empty cell"),
        ("x.txt", rows(LLR, "\n").replace(".", ","), "decimal mark"),
        ("x.txt", pd.Series(LLR.ravel()).to_csv(index=False), "if the first line names the column"),
        ("x.txt", "(1.5)," * 8 + "2\n" + rows(LLR), r"line 1: .*found '\(1.5\)'"),
        ("x.txt", rows(LLR < 0), "zeros and ones, not LLRs"),
        ("x.txt", rows(LLR).encode("utf-16"), "not UTF-8 text"),
        ("x.dat", LLR.tobytes(), "give its format"),
        ("x.bin", NOISY.tobytes(), "does not look like float32"),
        ("x.bin", NOISY.round().tobytes(), "does not look like float32"),
        ("x.bin", NOISY.astype(">f4").tobytes(), "does not look like float32"),
        ("x.f32", np.where(LLR == 2, np.nan, LLR).tobytes(), "value 2 of frame 1 .* is nan"),
        ("x.npy", npy(LLR.T), r"shape \(9, 2\).*transpose"),
        ("x.npy", npy(LLR)[:-5], "ends before the end of its array"),
        ("x.npy", npy(LLR.astype(object)), "holds object values"),
        ("x.npy", npy(LLR < 0), "holds bool values"),
        ("x.npy", npy(NOISY * 1j), "give the modulation"),
        ("x.npy", "1 2 3", "not a .npy file"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_damage_and_ambiguity_are_named(write, name, content, cause):
    with pytest.raises(tanner.InputError, match=f"{name}: .*{cause}"):
        read_llr(write(name, content), 9)


@pytest.mark.filterwarnings("ignore")
@given(st.data())
def test_damaged_streams_give_frames_or_one_line(write, data):
    samples = {"x.npy": npy(LLR), "y.npy": npy(np.asfortranarray(LLR)), "x.bin": LLR.tobytes()}
    samples |= {"x.csv": pd.DataFrame(LLR).to_csv().encode(), "x.txt": rows(LLR < 0, " ").encode()}
    for name, content in samples.items():
        at, cut = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 4))
        new = data.draw(st.binary(max_size=3) | st.text('019-.,; \n\t#["e', max_size=4).map(str.encode))
        for read in read_llr, read_bits:
            try:
                frames = read(write(name, content[:at] + new + content[at + cut :]), 9)
                assert frames.shape[1] == 9 and not np.isnan(frames).any()
            except tanner.InputError as error:
                assert name in str(error) and "\n" not in str(error)


@given(st.integers(8, 40), st.lists(st.integers(1, 5), min_size=1, max_size=4))
def test_what_is_written_is_read_back(write, length, sizes):
    rng, path = np.random.default_rng(length), write("out", "")
    reals = rng.normal(size=(sum(sizes), length)).astype(np.float32)
    for content, read, values, formats in [
        ("bits", read_bits, (reals < 0).astype(np.uint8), BIT_FORMATS),
        ("reals", read_llr, reals, ("text", "npy", "float32", "float64")),
    ]:
        for format in formats:
            with frame_writer(path, Frames(content, length), format) as writer:
                for part in np.split(values, np.cumsum(sizes)[:-1]):
                    writer.write(part)
            assert np.array_equal(read(path, length, format=format), values), format
            assert format != "npy" or np.array_equal(np.load(path), values)


@pytest.mark.parametrize(
    "text", ["101\n011", "1 0 1\r\n0 1 1\r\n", "101011\n", "1\n0\n1\n0\n1\n1\n", "10 10 11"]
)
def test_bits_as_text(write, text):
    assert read_bits(write("bits.txt", text), 3).tolist() == [[1, 0, 1], [0, 1, 1]]


def test_an_interrupt_keeps_the_old_file_and_the_frames_done(tmp_path):
    (tmp_path / "out.npy").write_text("precious")
    with (
        pytest.warns(tanner.InputWarning, match="partial"),
        pytest.raises(KeyboardInterrupt),
        frame_writer(tmp_path / "out.npy", Frames("reals", 9)) as writer,
    ):
        writer.write(LLR)
        raise KeyboardInterrupt
    assert (tmp_path / "out.npy").read_text() == "precious"
    assert np.array_equal(np.load(next(tmp_path.glob("out.partial-*.npy"))), LLR)


@pytest.fixture
def messages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bits = np.random.default_rng(1).integers(2, size=(70, 324))
    np.savetxt("messages.csv", bits, "%d", ",")
    return bits


def test_decode_equals_the_library_for_any_batch_and_threads(cli, messages):
    code = tanner.code(CODE)
    assert cli("encode", CODE, "messages.csv", "-o", "sent.npy").status == 0
    assert np.array_equal(np.load("sent.npy"), code.encode(messages))
    llr = (
        2.6 * (1 - 2.0 * np.load("sent.npy") + np.random.default_rng(2).normal(0, 0.88, (70, 648)))
    ).astype("f4")
    (-llr).tofile("llr.f32")
    out = tanner.Decoder(code).decode(llr, soft=True)
    assert 0 < out.converged.sum() < 70
    for more, expected in [
        (["--batch", 3, "-j", 3], out.message),
        (["--codeword", "-j", 1], out.codeword),
        (["--soft"], -out.llr),
    ]:
        done = cli("decode", CODE, "llr.f32", "--flip-sign", "--status", "status.csv", *more)
        assert done.status == 0 and f"{out.converged.sum()} of 70 frames converged" in done.err
        assert np.array_equal(np.loadtxt(io.StringIO(done.out), np.float32), expected)
        status = pd.read_csv("status.csv")
        assert status.to_dict("list") == {
            "frame": [*range(70)],
            "converged": out.converged.tolist(),
            "iterations": out.iterations.tolist(),
        }


@pytest.mark.parametrize(
    ("name", "modulation", "noise"),
    [
        ("sent.txt", [], ["--p", 0.01]),
        ("sent.bin", [], ["--p", 0]),
        ("sent.f32", ["--modulation", "bpsk"], []),
        ("sent.f32", ["--modulation", "bpsk"], ["--sigma", 0.5]),
        *[(f"sent.{kind}", ["--modulation", "16qam"], ["--ebn0", 10]) for kind in ("npy", "f32", "csv")],
    ],
)
def test_encode_then_decode(cli, messages, name, modulation, noise):
    assert cli("encode", CODE, "messages.csv", "-o", name, *modulation).status == 0
    assert cli("decode", CODE, name, "-o", "back.npy", *modulation, *noise).status == 0
    assert np.array_equal(np.load("back.npy"), messages)


def test_a_last_symbol_is_padded(cli, tmp_path):
    (tmp_path / "ham.txt").write_text("1101100\n1011010\n0111001\n")
    (tmp_path / "message.txt").write_text("1000\n")
    common = "--modulation", "16qam"
    cli("encode", tmp_path / "ham.txt", tmp_path / "message.txt", "-o", tmp_path / "sent.npy", *common)
    assert np.load(tmp_path / "sent.npy") * 10**0.5 == pytest.approx(np.array([[-1 + 1j, -1 - 1j]]))
    assert (
        cli("decode", tmp_path / "ham.txt", tmp_path / "sent.npy", "--esn0", 20, *common).out == "1 0 0 0\n"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["encode", CODE, "messages.csv", "-o", "./messages.csv"], "is also an input"),
        (["encode", CODE, "none.csv", "-o", "old.npy"], "none.csv: No such file"),
        (["encode", CODE, "messages.csv", "-o", "old.mat"], "not as .mat"),
        (["decode", CODE, "bad.f32", "-o", "old.npy", "--status", "old.npy"], "is also another output"),
        (["decode", CODE, "bad.f32", "-o", "old.npy", "--status", "s.csv", "--batch", 2], "frame 5"),
        (["decode", CODE, "bad.f32", "--modulation", "qpsk"], "give their noise"),
        (["decode", CODE, "bad.f32", "--soft", "--codeword"], "not both"),
        (["decode", CODE, "bad.f32", "--batch", 0], "batch must be at least 1"),
    ],
)
def test_a_failure_changes_no_file(cli, messages, tmp_path, arguments, cause):
    (tmp_path / "old.npy").write_text("precious")
    np.append(np.full(6 * 648 - 1, 2.0), np.nan).astype(np.float32).tofile("bad.f32")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = cli(*arguments)
    assert status == 2 and cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_memory_does_not_grow_with_the_file(cli, tmp_path):
    peaks = []
    for frames in 10, 5_000, 25_000:
        np.full((frames, 648), 3, np.float32).tofile(tmp_path / "llr.f32")
        tracemalloc.start()
        assert (
            cli("decode", CODE, tmp_path / "llr.f32", "-o", os.devnull, "-j", 1, "--batch", 500).status == 0
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.slow
def test_pipes_answer_each_frame_as_it_arrives(messages):
    def start(*arguments, stdin=subprocess.PIPE):
        return subprocess.Popen(
            [sys.executable, "-m", "tanner", *arguments], stdin=stdin, stdout=subprocess.PIPE
        )

    common = CODE, "--modulation", "qpsk", "--batch", "1"
    with (
        start("encode", *common, "--output-format", "float32") as encoder,
        start("decode", *common, "--sigma", "0.5", "--format", "float32", stdin=encoder.stdout) as decoder,
    ):
        for message in messages[:3]:
            line = rows([message], " ").encode()
            encoder.stdin.write(line)
            encoder.stdin.flush()
            assert decoder.stdout.readline() == line
        encoder.stdin.close()
        assert decoder.wait() == 0
    with start("encode", CODE, "--output-format", "npy") as encoder:
        sent = np.load(io.BytesIO(encoder.communicate(npy(messages))[0]))
    assert np.array_equal(sent, tanner.code(CODE).encode(messages))

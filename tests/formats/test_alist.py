import time

import numpy as np
import pytest

import tanner

LINES = ["3 2", "2 2", "1 2 1", "2 2", "1 0", "1 2", "2 0", "1 2", "2 3"]
CLEAN = "\n".join(LINES) + "\n"
H = [[1, 1, 0], [0, 1, 1]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="h.alist"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tanner.code(tmp_path / name)

    return read


@pytest.mark.parametrize("name", ["h.alist", "H.ALIST", "h.txt", "271.127.3.112", "h"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(" 0", ""),
        CLEAN.replace("2 3\n", "2 3 0 0\n").replace(" 0\n", "\n"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace(" ", ","),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("\n", " "),
        CLEAN.replace(" ", "\n"),
        CLEAN.replace("\n", "\n# section 2\n  "),
        CLEAN.replace("3", "3.000e+00"),
        CLEAN.replace("1 2\n2 3", "2 1\n3 2"),
        CLEAN.rstrip(),
        "\ufeff# by Jürgen, 2004\n" + CLEAN,
        ("# by Jürgen\n" + CLEAN).encode("cp1252"),
    ],
)
def test_p2_layout_does_not_matter(read, text, name):
    assert read(text, name).parity_check.toarray().tolist() == H


def test_rows_first_is_transposed_with_a_warning(read):
    with pytest.warns(tanner.InputWarning, match="2 checks on 3 bits"):
        code = read("2 3 2 2 2 2 1 2 1 1 2 2 3 1 0 1 2 2 0")
    assert code.parity_check.toarray().tolist() == H


def test_trailing_message_positions(read):
    code = read(CLEAN + "\n# Positions of the information bits in the codewords:\n1\n2\n")
    assert code.message_positions.tolist() == [2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n".join(LINES[:5]), "line 5: the file ends here"),
        (CLEAN.replace("2 3", "2 9"), "line 9: column numbers must lie from 0 to 3"),
        (CLEAN.replace("2 3", "1 3"), "line 9: row 2 lists column 1, which does not list that row"),
        (CLEAN.replace("2 3", "3 3"), "line 9: row 2 lists column 3 twice"),
        (CLEAN.replace("2 3", "2 -3"), "line 9: "),
        (CLEAN.replace("2 3", "2 3.5"), "line 9: expected a whole number, but found '3.5'"),
        (CLEAN.replace("2 3", "2 " + "9" * 30), "line 9: expected a whole number"),
        (CLEAN.replace("1 2 1", "1 2 2"), "line 4: the column degrees add up to 5"),
        (CLEAN + CLEAN, "line 10: there are more numbers"),
        (CLEAN + "2\n0 1\n", "message_positions must be 1 columns"),
        (CLEAN + "# tanner known: 2-1\n", "line 10: expected columns"),
        (CLEAN + "# tanner transmitted: 0-3\n", "positions run from 0 to 2"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("", "no numbers"),
        ("<html>404</html>", "line 1: expected a whole number"),
        ("3000000 2\n", "from 0 to 2,000,000"),
        ("2000000 1000000\n3 6\n", "line 2: the file ends here"),
    ],
)
def test_p1_damage_is_named(read, text, cause):
    with pytest.raises(tanner.InputError, match=rf"^\S*h\.alist: .*{cause}") as raised:
        read(text)
    assert "\n" not in str(raised.value)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.alist").open("wb") as file:
        file.truncate(600_000_000)
    started = time.process_time()
    with pytest.raises(tanner.InputError, match="limit of 500 MB"):
        tanner.code(tmp_path / "huge.alist")
    assert time.process_time() - started < 5


def test_missing_files_and_folders(tmp_path):
    for extension in "alist", "npz", "mat", "npy":
        with pytest.raises(tanner.InputError, match=f"none.{extension}: No such file"):
            tanner.code(tmp_path / f"none.{extension}")
    with pytest.raises(tanner.InputError, match=tmp_path.name):
        tanner.code(tmp_path)


def test_what_is_written_is_mackays_layout(tmp_path):
    tanner.write_alist(tanner.LDPCCode(H), tmp_path / "h.alist")
    assert (tmp_path / "h.alist").read_text() == CLEAN


@pytest.mark.parametrize("name", ["h.qc", "h.txt"])
def test_qc_shifts_right_and_wraps(read, name):
    code = read("# a comment\r\n4\t1\t3\r\n\r\n1 -1 0 5\r\n\r\n1 1 0 1", name)
    eye = np.eye(3)
    assert (code.parity_check == np.hstack([np.roll(eye, 1, 1), 0 * eye, eye, np.roll(eye, 2, 1)])).all()
    assert code.punctured.tolist() == [6, 7, 8]
    assert read("4 1 3\n1 -1 0 5\n", name).n == 12


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3 2 4\n0 1 2\n", "line 2: the file ends here"),
        ("3 2 4\n0 1\n0 1 0\n1 1 1", "line 2: there are 2 numbers"),
        ("3 1 4\n0 1 -2\n", "line 2: the shifts must lie from -1"),
        ("3 1 4\n0 1 2\n1 1 2\n", "line 3: the flags"),
        ("3 1 4\n0 1 2\n0 0 0\n", "sends no bits"),
        ("3 1 0\n0 1 2\n", "line 1: "),
        ("3 1 1000000\n0 1 2\n", "past the limit"),
    ],
)
def test_damaged_qc(read, text, cause):
    with pytest.raises(tanner.InputError, match=cause):
        read(text, "h.qc")


@pytest.mark.parametrize(
    ("name", "n", "k", "ones"),
    [
        ("10GBPS-ETHERNET_1723_2048.alist", 2048, 1723, 6 * 2048),
        ("AR4JA_4096_8192.qc", 8192, 4096, 15 * 2048),
        ("GSM_2112_4224.alist", 4224, 2112, None),
        ("MACKAY_4000_8000.alist", 8000, 4000, 3 * 8000),
        ("MACKAY_504_1008.alist", 1008, 504, 3 * 1008),
        ("PEG_Reg_1008x504.alist", 1008, 504, 3 * 1008),
        ("Peeling_PureIRA_2400_3000.alist", 3000, 2400, None),
        ("WIMAX_288_576.alist", 576, 288, 76 * 24),
    ],
)
def test_reference_matrices(reference_data, name, n, k, ones):
    code = tanner.code(reference_data / "matrices" / name)
    assert (code.n, code.k) == (n, k)
    assert ones in (None, code.parity_check.nnz)

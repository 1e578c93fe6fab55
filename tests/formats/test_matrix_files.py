import io
import pickle
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import tanner
from tanner.formats.export import export
from tanner.formats.matrices import read_matrix

HAM = np.array([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])
BASE = np.array([[3, 0, -1, 0], [-1, 2, 4, 0]])
EXTENSIONS = ["alist", "qc", "base", "mtx", "npz", "npy", "mat", "csv", "txt", "tsv"]


def expanded(base, z):
    return np.block([[np.roll(np.eye(z), shift, 1) * (shift >= 0) for shift in row] for row in base])


def rows(array, between=",", end="\n"):
    return "".join(between.join(map(str, row)) + end for row in array)


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("matrices")


@pytest.fixture(scope="module")
def read(folder):
    def read(content, name, settings=""):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tanner.code(f"{folder / name}{settings}").parity_check.toarray()

    return read


@pytest.mark.parametrize("name", ["h.csv", "h.txt"])
@pytest.mark.parametrize(
    "text",
    [
        *[rows(HAM, between) for between in (",", ", ", ";", "\t", " ", "   ", "", " | ")],
        *[rows(HAM, ",", end) for end in ("\r\n", "\r", ",\n", ";\n", "\n\n", "\n,,,\n", " # a check\n")],
        "\ufeff" + rows(HAM).rstrip(),
        "sep=;\nHamming (7,4) code\n\n" + rows(HAM, ";"),
        "# n = 7, Z = 1\n" + rows(HAM),
        "My matrix of seven columns here\n" + rows(HAM, " "),
        rows([["", *row] for row in HAM]),
        rows([[f'"{x}"' for x in row] for row in HAM]),
        rows(HAM * 1.0, ";").replace(".", ","),
        '"","V1","V2","V3","V4","V5","V6","V7"\n' + rows([[f'"{i + 1}"', *row] for i, row in enumerate(HAM)]),
        saved(lambda file: np.savetxt(file, HAM, header="H")),
        *[pd.DataFrame(HAM).to_csv(index=index, sep=sep) for index in (True, False) for sep in ",;\t"],
        pd.DataFrame(HAM == 1, columns=list("abcdefg"), index=["c1", "c2", "c3"]).to_csv(),
        pd.DataFrame(HAM).to_csv(index_label="check"),
        pd.DataFrame(HAM).to_string(),
        str(HAM),
        repr(HAM),
        f"```csv\n{rows(HAM)}```\n",
        repr(HAM.astype(np.uint8)),
        np.array2string(HAM, max_line_width=10),
        f"H = {HAM.tolist()}",
        "H = [" + rows(HAM, " ", "; ")[:-2] + "];",
        "H = [\n" + rows(HAM, ", ", ";\n") + "];",
        "H = [" + rows(HAM, " ").rstrip() + "];\n",
    ],
)
def test_dense_text_as_people_save_it(read, text, name):
    assert np.array_equal(read(text, name), HAM)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (rows(BASE, " "), ":z=5"),
        (rows(BASE, "\t", "\r\n").replace("-1", "-"), ":Z = 5"),
        (rows(BASE, " ").replace("-1", "\N{EN DASH}"), ":z=5"),
        (rows(BASE, ";").replace("-1", "\N{MINUS SIGN}1"), ":z=5"),
        ("Hb = [" + rows(BASE, " ", ";\n").replace("-1", "NaN") + "];", ":z=5"),
        (pd.DataFrame(BASE).to_csv(), ":z=5"),
        ("# rate 1/2, Z = 5\n" + rows(BASE, " "), ""),
        ("Z=5\n" + rows(BASE), ""),
        ("# Z = 9\n" + rows(BASE, " "), ":z=5"),
        (rows(np.where(BASE < 0, -1, BASE + 5), " "), ":z=5,modulo=true"),
        (rows(np.where(BASE < 0, -1, 20 * BASE + 15), " "), ":z=5,z0=96"),
    ],
)
def test_base_matrix_text(read, text, settings):
    assert np.array_equal(read(text, "base.txt", settings), expanded(BASE, 5))


def test_zeros_and_ones_are_shifts_only_when_z_is_given(read, folder):
    assert read(rows(HAM), "h.csv").shape == (3, 7)
    assert np.array_equal(read_matrix(folder / "h.csv", z=3).parity_check.toarray(), expanded(HAM, 3))


def mat(compress=False, version="5", **variables):
    return saved(lambda file: scipy.io.savemat(file, variables, format=version, do_compression=compress))


def npz(**variables):
    return saved(lambda file: np.savez(file, **variables))


def mtx(array, **options):
    return saved(lambda file: scipy.io.mmwrite(file, array, **options))


SPARSE = scipy.sparse.coo_array(HAM)
BINARY_FILES = [
    ("h.npy", saved(lambda file: np.save(file, HAM == 1))),
    ("h.npy", saved(lambda file: np.save(file, np.asfortranarray(HAM, ">f8")))),
    ("h.npz", npz(checks=HAM, rate=0.5, note="text")),
    ("h.npz", npz(G=np.eye(4, 7), H=HAM, Z=1)),
    *[
        ("h.npz", saved(lambda file, kind=kind: scipy.sparse.save_npz(file, SPARSE.asformat(kind), False)))
        for kind in ("csr", "csc", "coo", "bsr", "dia")
    ],
    ("h.mat", mat(checks=HAM * 1.0, n=7, note="text", other={"a": np.eye(2)})),
    ("h.mat", mat(G=np.eye(4, 7), H=HAM == 1, Z=5)),
    ("h.mat", mat(H=SPARSE * 1.0)),
    ("h.mat", mat(True, H=SPARSE.astype(bool))),
    ("h.mat", mat(version="4", H=SPARSE * 1.0)),
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *BINARY_FILES,
        *[("h.mtx", mtx(SPARSE, field=field, comment="H")) for field in ("pattern", "integer", "real")],
        ("h.mtx", mtx(HAM * 1.0)),
        ("h.txt", b"\xef\xbb\xbf" + mtx(SPARSE).replace(b"\n", b"\r\n\r\n")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_numpy_and_scipy_write(read, name, content):
    assert np.array_equal(read(content, name), HAM)


def test_symmetric_matrix_market(read):
    square = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1]])
    for array in square, scipy.sparse.coo_array(square):
        assert np.array_equal(read(mtx(array, symmetry="symmetric"), "h.mtx"), square)


def test_base_matrices_and_choices_among_variables(read):
    h = expanded(BASE, 5)
    assert np.array_equal(read(mat(Hbm0=np.where(BASE < 0, np.nan, BASE), Z=5.0), "h.mat"), h)
    assert np.array_equal(read(npz(a=HAM, b=BASE), "h.npz", ":variable=b,z=5"), h)
    assert np.array_equal(read(mat(a=HAM, b=BASE), "h.mat", ":variable=a"), HAM)


def sparse_npz(**changes):
    h = SPARSE.tocsr()
    return npz(
        **{"format": "csr", "shape": h.shape, "data": h.data, "indices": h.indices, "indptr": h.indptr}
        | changes
    )


def promising(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return file.getvalue()


BANNER = "%%MatrixMarket matrix coordinate integer general\n"


@pytest.mark.parametrize(
    ("name", "content", "settings", "cause"),
    [
        ("h.csv", "1,1,0\n0,1\n", "", "line 2: there are 2 values, but line 1 has 3"),
        ("h.csv", "1,,0\n0,1,1\n", "", "line 1: .* value 2, but found an empty cell"),
        ("h.txt", "1\t\t1\n\t1\t1\n", "", "line 1: .*an empty cell"),
        ("h.csv", "a,b,c\n1,1,\n0,1,\n", "", "line 2: the column named 'c' has an empty cell"),
        ("h.csv", "l,1,0\n0,1,1\n", "", "line 1: .*found 'l'"),
        ("h.csv", "1,1,0\n#N/A,1,1\n", "", "line 2: .*found '#N/A'"),
        ("h.csv", "1,1,0\n0,1,1\nTotal,2,1\n", "", "line 3: "),
        ("h.txt", rows(BASE, " "), "", ":z=27"),
        ("h.txt", "# Z = 5\n" + rows(HAM * [1, 1, 1, 1, 1, 1, 2], " "), "", "line 4: .*found '2'"),
        ("h.txt", rows(BASE, " "), ":z=4", "modulo=true"),
        ("h.txt", rows(BASE, " "), ":z=2,z0=3", "not below z0"),
        ("h.txt", rows(BASE, " "), ":z=0", "z must be at least 1"),
        ("h.txt", rows(BASE, " "), ":z=five", "z must be a whole number"),
        ("h.txt", rows(BASE, " "), ":z=1000000", "past the limit"),
        ("h.txt", rows(BASE, " "), ":size=5", "a setting must be one of z"),
        ("h.base", rows(HAM, " "), "", ":z=27"),
        ("h.csv", pd.DataFrame(BASE).to_csv(index=False), ":z=5", "may be column numbers"),
        ("h.qc", "2 1 3\n0 1\n", ":z=5", "bare base matrix"),
        ("h.mtx", BANNER + "2 2 2\n1 1 1\n1 1 1\n", "", "line 4: row 1, column 1 is listed twice"),
        ("h.mtx", BANNER + "2 2 1\n0 1 1\n", "", "line 3: the row must lie from 1 to 2"),
        ("h.mtx", BANNER + "2 2 1\n1 1 2\n", "", "line 3: the value"),
        ("h.mtx", BANNER + "2 2 2\n1 1 1\n", "", "line 3: the file ends here"),
        ("h.mtx", BANNER + "900000 900000 90000000\n", "", "past the limit"),
        ("h.mtx", "2 2 1\n1 1 1\n", "", "MatrixMarket is missing"),
        ("h.npz", npz(a=HAM, b=HAM), "", "choose one of 'a', 'b'"),
        ("h.npz", npz(a=HAM), ":variable=b", "no variable 'b', only 'a'"),
        ("h.npz", npz(a=BASE), "", ":z=27"),
        ("h.npz", npz(a=HAM[0]), "", r"shape \(7,\)"),
        ("h.npz", npz(H=np.array(SPARSE, object)), "", "pickled"),
        ("h.npz", sparse_npz(indices=np.full(12, 10**8)), "", "damaged"),
        ("h.npz", sparse_npz(shape=(3, 10**12)), "", "past the limit"),
        ("h.npy", promising((10**6, 10**6)), "", "past the limit"),
        ("h.npy", pickle.dumps(HAM), "", "not a .npy file"),
        ("h.pkl", pickle.dumps(HAM), "", "never unpickles"),
        ("h.mat", b"MATLAB 7.3 MAT-file".ljust(512) + b"\x89HDF", "", "-v7"),
        ("h.mat", mat(H={"x": HAM}), "", "gf object"),
        ("h.mat", mat(H=HAM)[:-20], "", "damaged"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_damage_and_ambiguity_are_named(read, name, content, settings, cause):
    with pytest.raises(tanner.InputError, match=f"{name}: .*{cause}"):
        read(content, name, settings)


class Tripwire:
    def __reduce__(self):
        return pytest.fail, ("something was unpickled",)


def test_nothing_is_unpickled(read):
    objects = np.array([[Tripwire()] * 2] * 2)
    for name, content in [
        ("h.npy", saved(lambda file: np.save(file, objects))),
        ("h.npz", npz(H=objects)),
        ("h.npz", npz(H=HAM, tanner_known=objects)),
        ("h.npz", sparse_npz(data=objects)),
    ]:
        with pytest.raises(tanner.InputError, match="pickle"):
            read(content, name)


def test_an_archive_that_unpacks_past_the_limit_is_not_unpacked(read):
    def write(file):
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("H.npy", b"")
            archive.filelist[0].file_size = 10**9

    with pytest.raises(tanner.InputError, match="past the limit"):
        read(saved(write), "h.npz")


def round_trip(code, path, **options):
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        export(code, path, **options)
    with warnings.catch_warnings(action="error"):
        return tanner.code(path), " ".join(str(notice.message) for notice in notices)


@given(arrays(np.bool_, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.booleans()))
def test_p2_any_matrix_is_read_back(folder, h):
    for extension in set(EXTENSIONS) - {"qc", "base"}:
        again, notices = round_trip(tanner.LDPCCode(h), folder / f"any.{extension}")
        assert np.array_equal(again.parity_check.toarray(), h), extension
        assert not notices


@pytest.mark.parametrize("extension", [name for name in EXTENSIONS if name != "npy"])
@pytest.mark.parametrize(
    "make",
    [
        lambda: tanner.code("nr:k=100,n=1200,qm=4"),
        lambda: tanner.code("nr:k=200,n=300,rv=2"),
        lambda: tanner.LDPCCode(expanded(BASE, 5), punctured=[1, 7]),
        lambda: tanner.LDPCCode(expanded(BASE, 5), punctured=range(5, 10)),
        lambda: tanner.LDPCCode(expanded(BASE, 5), known=[0]),
        lambda: tanner.LDPCCode(expanded(BASE, 5), message_positions=range(19, 9, -1)),
    ],
)
def test_export_keeps_puncturing_fillers_and_message_positions(folder, make, extension):
    code = make()
    again, notices = round_trip(code, folder / f"kept.{extension}")
    assert again.fingerprint == code.fingerprint
    if len(code.known):
        assert "fillers in" in notices or "fillers and" in notices
    bare, notices = round_trip(code, folder / f"bare.{extension}", matrix_only=True)
    assert (bare.n, notices) == (code.parity_check.shape[1], "")


def test_what_a_format_says_itself_needs_no_notes(folder):
    for code, name in [
        (tanner.code("wifi:n=648,rate=1/2"), "plain.alist"),
        (tanner.code("ar4ja:k=1024,rate=1/2"), "plain.qc"),
        (tanner.LDPCCode(HAM, message_positions=[6, 5, 4, 0]), "plain.alist"),
    ]:
        again, notices = round_trip(code, folder / name)
        assert (again.fingerprint, notices) == (code.fingerprint, "")
        assert "tanner" not in (folder / name).read_text()


@pytest.mark.filterwarnings("ignore::tanner.InputWarning")
def test_other_programs_read_what_is_exported(folder):
    loaders = {
        "mtx": lambda path: scipy.io.mmread(path, spmatrix=False).toarray(),
        "npz": lambda path: scipy.sparse.load_npz(path).toarray(),
        "mat": lambda path: scipy.io.loadmat(path, spmatrix=False)["H"].toarray(),
        "csv": lambda path: np.loadtxt(path, delimiter=","),
        "txt": np.loadtxt,
    }
    for extension, load in loaders.items():
        export(tanner.LDPCCode(HAM, punctured=[6]), folder / f"other.{extension}")
        assert np.array_equal(load(folder / f"other.{extension}"), HAM)
    export(tanner.LDPCCode(expanded(BASE, 5)), folder / "other.base")
    assert np.array_equal(np.loadtxt(folder / "other.base"), BASE)


@pytest.mark.parametrize(
    ("spec", "name", "cause"),
    [
        ("regular:dv=3,dc=6,n=96", "h.qc", "not made of circulant blocks"),
        ("dvbs2:n=16200,rate=8/9", "h.base", "not made of circulant blocks"),
        ("ccsds-tc:n=128", "h.qc", "sum of circulants"),
        ("ar4ja:k=1024,rate=1/2", "h.npy", "cannot say which columns are sent"),
        ("dvbs2:n=64800,rate=1/2", "h.csv", "past the limit"),
        ("lte:k=40", "h.alist", "holds an LDPC code"),
        ("ccsds-tc:n=128", "h.pdf", "names no format"),
    ],
)
def test_a_failed_export_leaves_the_old_file(cli, tmp_path, spec, name, cause):
    (tmp_path / name).write_text("precious")
    status, _, err = cli("export", spec, tmp_path / name)
    assert status == 2 and cause in err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "precious")]


def test_the_command_converts_and_spares_its_input(cli, tmp_path):
    source = tmp_path / "base.txt"
    source.write_text(rows(BASE, " "))
    (tmp_path / "link.txt").symlink_to(source)
    assert cli("export", f"{source}:z=5", tmp_path / "h.qc").status == 0
    assert (tmp_path / "h.qc").read_text() == "4 2 5\n\n3 0 -1 0\n-1 2 4 0\n\n1 1 1 1\n"
    assert cli("export", tmp_path / "h.qc", "-", "--format", "base").out.endswith(rows(BASE, " "))
    assert "is also an input" in cli("export", f"{source}:z=5", tmp_path / "link.txt").err
    assert "No such file" in cli("export", tmp_path / "h.qc", tmp_path / "none" / "h.alist").err
    assert (
        "would not be read back" in cli("export", tmp_path / "h.qc", tmp_path / "h.npz", "--format", "qc").err
    )
    assert source.read_text() == rows(BASE, " ")


def damage(content, rng):
    data = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at, kind = rng.integers(len(data) + 1), rng.integers(5)
        new = [rng.bytes(1), b"", bytes([rng.choice(list(b'019-.,; \n\t#[]"e'))]), b"99999999999", b""][kind]
        data[at : len(data) if kind == 4 else at + (kind != 3)] = new
    return bytes(data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("rounds", [15, pytest.param(400, marks=pytest.mark.slow)])
def test_damaged_files_give_a_matrix_or_one_line(read, folder, rounds):
    rng, samples = np.random.default_rng(rounds), list(BINARY_FILES)
    for extension in EXTENSIONS:
        code = tanner.LDPCCode(expanded(BASE, 5), punctured=[] if extension == "npy" else [3])
        export(code, folder / f"sample.{extension}")
        content = (folder / f"sample.{extension}").read_bytes()
        samples += [(f"h.{extension}", content), ("h.dat", content)]
    for name, content in samples:
        for _ in range(rounds):
            (folder / name).write_bytes(damage(content, rng))
            try:
                assert set(tanner.code(folder / name).parity_check.data) <= {1}
            except tanner.InputError as error:
                assert name in str(error) and "\n" not in str(error)

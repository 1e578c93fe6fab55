"""The compile cache, on a copy of the package in other processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tanner

PROGRAM = """
from tanner import simd
from tanner.outer import outer
simd.compile_listeners.append(lambda: print("compiled", end=" "))
print(outer())
"""
OUTER = (
    "from tanner.inner import inner\nfrom tanner.simd import kernel\n@kernel\ndef outer(): return inner()\n"
)
INNER = "from tanner.simd import inlined\n@inlined\ndef inner(): return {}\n"


@pytest.fixture
def run(tmp_path):
    shutil.copytree(Path(tanner.__file__).parent, tmp_path / "tanner")
    (tmp_path / "tanner/outer.py").write_text(OUTER)
    (tmp_path / "tanner/inner.py").write_text(INNER.format(1))

    def run(cache="cache"):
        environment = os.environ | {"TANNER_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output(
            [sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, text=True
        )

    return run


@pytest.mark.slow
def test_an_edit_to_any_source_of_a_kernel_recompiles_it(run, tmp_path):
    assert [run(), run()] == ["compiled 1\n", "1\n"]
    inner = tmp_path / "tanner/inner.py"
    before = inner.stat()
    inner.write_text(INNER.format(2))
    os.utime(inner, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run() == "compiled 2\n"
    with (tmp_path / "tanner/simd/memory.py").open("a") as file:
        file.write("# an edit\n")
    assert run() == "compiled 2\n"
    for path in (tmp_path / "cache/kernels").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert [run(), run()] == ["compiled 2\n", "2\n"]


def test_nothing_needs_to_be_writable(run, tmp_path):
    (tmp_path / "a file").touch()
    before = set(tmp_path.rglob("*"))
    assert run(cache="a file/cache") == "compiled 1\n"
    assert set(tmp_path.rglob("*")) == before

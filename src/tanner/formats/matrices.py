"""Choosing the reader of a matrix file."""

from collections.abc import Callable
from pathlib import Path

from tanner.codes.ldpc import LDPCCode
from tanner.formats.alist import read_alist
from tanner.formats.qc import read_qc
from tanner.formats.text import naming

_READERS: dict[str, Callable[[Path], LDPCCode]] = {".qc": read_qc}


def read_matrix(path: Path) -> LDPCCode:
    """The extension names the format. Alists come with any extension, or none."""
    with naming(path):
        return _READERS.get(path.suffix.lower(), read_alist)(path)

"""Writing files so that a failure loses nothing."""

import contextlib
import os
import secrets
import shutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from tanner.formats.text import naming
from tanner.inputs import InputError, InputWarning

STANDARD_STREAM = "-"


def name_of(path: str | os.PathLike[str], standard: str) -> str:
    return f"standard {standard}" if str(path) == STANDARD_STREAM else str(path)


def _identity(path: str | os.PathLike[str]) -> object:
    """The same for every name of one regular file, and None for a pipe or a device."""
    if not os.path.exists(path):  # noqa: PTH110 (Path raises on a long name)
        return os.path.realpath(path)
    status = Path(path).stat()
    return (status.st_dev, status.st_ino) if Path(path).is_file() else None


def refuse_overlap(inputs: list[str | Path], outputs: list[str | Path | None]) -> None:
    """Stop before an output replaces an input or another output."""
    read = (_identity("/dev/stdin" if path == STANDARD_STREAM else path) for path in inputs)
    taken: dict[object, str] = {identity: "an input" for identity in read if isinstance(identity, tuple)}
    for path in filter(None, outputs):
        identity = path if path == STANDARD_STREAM else _identity(path)
        if identity is not None and identity in taken:
            raise InputError(f"{name_of(path, 'output')} is also {taken[identity]}: choose another file")
        taken[identity] = "another output"


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str], *, keep_if_interrupted: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once the block has succeeded.

    Standard output, pipes and devices are written directly.
    """
    if str(path) == STANDARD_STREAM:
        yield sys.stdout.buffer
        return
    with naming(str(path)):
        is_direct = Path(path).exists() and not Path(path).is_file()
        final = Path(os.path.realpath(path))
        partial = final.with_name(f"{final.stem[:100]}.partial-{secrets.token_hex(4)}{final.suffix}")
        if not is_direct and final.exists() and not os.access(final, os.W_OK):
            raise InputError("the file is read-only")
        file = Path(path).open("wb") if is_direct else partial.open("xb")  # noqa: SIM115
    try:
        yield file
        with naming(str(path)):
            file.close()
            if not is_direct:
                if final.exists():
                    shutil.copymode(final, partial)
                partial.replace(final)
    except BaseException as error:
        with contextlib.suppress(OSError):
            file.close()
        if keep_if_interrupted and isinstance(error, KeyboardInterrupt) and not is_direct:
            warnings.warn(f"interrupted: what was done is in {partial}", InputWarning, stacklevel=1)
        elif not is_direct:
            partial.unlink(missing_ok=True)
        raise

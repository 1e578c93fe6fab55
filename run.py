"""Run a command in this checkout's own environment, `.venv`, which is set up on first use.

python run.py tanner --help
python run.py pytest
"""

import compileall
import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def set_up(extras):
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Setting up {ENVIRONMENT}. Later runs reuse it.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*install, "--editable", f".{extras}"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    compileall.compile_dir(ROOT / "src", quiet=1)
    stamp.write_text(wanted)


def main(program=None, *arguments):
    if sys.version_info < (3, 15):  # noqa: UP036 (this script runs before any version check of pip's)
        sys.exit("tanner needs Python 3.15 or later.")
    if program is None:
        sys.exit(__doc__)
    set_up("" if program == "tanner" else "[dev]")
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the command's to handle
    try:
        return subprocess.call([PROGRAMS / program, *arguments])
    except FileNotFoundError:
        sys.exit(f"{PROGRAMS} has no program {program!r}.")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

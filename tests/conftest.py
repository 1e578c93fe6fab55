import os
from pathlib import Path
from typing import NamedTuple

import hypothesis
import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's matrices and published error rates."""
    if "TANNER_REFERENCE_DATA" not in os.environ:
        pytest.skip("TANNER_REFERENCE_DATA is not set")
    return Path(os.environ["TANNER_REFERENCE_DATA"])


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, as in `cli("info", path)`."""
    from tanner.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Outcome(ended.value.code, *capsys.readouterr())

    return run

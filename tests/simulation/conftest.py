import pytest

import tanner


@pytest.fixture(scope="session")
def hamming():
    return tanner.LDPCCode([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])


@pytest.fixture(scope="session")
def short_code():
    return tanner.code("regular:dv=3,dc=6,n=96,seed=1")


@pytest.fixture
def save_at_once(monkeypatch):
    monkeypatch.setattr("tanner.simulation.saved.SAVE_SECONDS", 0)
    monkeypatch.setattr("tanner.simulation.saved._MOST_TIME_SHARE", 1e9)

"""These tests run the agents' own programs. `make test-agents` starts them, and `make test` does not."""

import os
import socket

import pytest

from tests.agents.programs import PROGRAMS
from tests.agents.scripted import ScriptedModel
from tests.support.builders import make_repository
from tests.support.hooks import no_worker_outlives_its_test  # noqa: F401

collect_ignore_glob = [] if os.environ.get("AGENT_PROGRAMS") else ["test_*.py"]


@pytest.fixture(autouse=True)
def only_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("The agents must not reach a network. Start these tests with tests/agents/run.sh.")


@pytest.fixture
def scripted():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop"))
    return tmp_path / "shop"


@pytest.fixture(params=PROGRAMS, ids=lambda program: program.__name__)
def agent(request, scripted, shop):
    return request.param(scripted, shop)

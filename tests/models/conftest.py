import sys

import pytest

from reflect.config import Settings
from reflect.ledger import Ledger
from reflect.models.gateway import open_model
from tests.support.model_server import ModelServer


@pytest.fixture
def ledger(tmp_path):
    opened = Ledger(tmp_path / "ledger.db")
    yield opened
    opened.close()


@pytest.fixture
def server():
    with ModelServer() as started:
        yield started


@pytest.fixture
def connect(server, ledger):
    """Opens a gateway to the scripted server."""

    def connect(provider="anthropic", **settings):
        return open_model(Settings(**server.settings(provider) | settings), ledger)

    return connect


@pytest.fixture(params=["anthropic", "openai"])
def provider(request):
    return request.param


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Writes a program into the only folder on PATH, so that no real agent can be found."""
    folder = tmp_path / "my bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def write(code, name="agent"):
        (folder / name).write_text(
            f"#!{sys.executable}\nimport json, os, sys\nprompt = sys.stdin.read()\n{code}"
        )
        (folder / name).chmod(0o755)

    return write

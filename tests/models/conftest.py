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

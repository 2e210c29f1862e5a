import os
import signal
from contextlib import suppress

import pytest

from tests.support.hooks import NOTHING, workers
from tests.support.model_server import ModelServer


@pytest.fixture
def model(monkeypatch):
    """The reviewer, which finds nothing unless it is told otherwise."""
    with ModelServer() as server:
        server.respond = lambda request: NOTHING
        for name, value in server.env("openai").items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(autouse=True)
def no_worker_outlives_its_test(home):
    yield
    if (home / ".local/state/reflect/worker.lock").exists():
        for worker in workers():
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)

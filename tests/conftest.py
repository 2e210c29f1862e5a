"""Every test gets a scratch home, with no agent's settings and no model's key."""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from reflect.kiln.create import init_kiln
from reflect.kiln.kiln import open_kiln
from tests.support.command import Command
from tests.support.crontab import crontab  # noqa: F401
from tests.support.model_server import ModelServer

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Set before any test moves HOME, so that the embedding model is downloaded once.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
_CLEARED = ("ANTHROPIC_", "CLAUDE", "CODEX", "GEMINI", "OPENAI_", "OPENCODE", "REFLECT_", "CRUCIBLE_", "XDG_")
_CLEARED_TOO = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_CONFIG", "VISUAL", "EDITOR", "NO_COLOR")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(_CLEARED + _CLEARED_TOO):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    folders = {"CONFIG": ".config", "DATA": ".local/share", "CACHE": ".cache", "STATE": ".local/state"}
    for kind, folder in folders.items():
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / folder))
    # Tests of the watcher switch this on, and stop what they start.
    monkeypatch.setenv("REFLECT_AUTO_WATCH", "false")
    monkeypatch.chdir(tmp_path)
    return home


@pytest.fixture
def kiln(tmp_path):
    """A new, empty kiln, which is also the default one."""
    opened = init_kiln(tmp_path / "kiln").kiln
    yield opened
    opened.ledger.close()


@pytest.fixture
def cli():
    return Command()


@pytest.fixture
def server():
    with ModelServer() as started:
        yield started


@pytest.fixture
def reviewed_by_model(kiln, server):
    """The same kiln, with the scripted model as its reviewer."""
    opened = open_kiln(kiln.root, **server.settings())
    yield opened
    opened.ledger.close()

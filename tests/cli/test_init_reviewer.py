"""How `init` leads to a model."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reflect.kiln.kiln import open_kiln
from tests.support.builders import write, write_user_config
from tests.support.hooks import session
from tests.support.terminal import OnScreen


@pytest.fixture
def bare(tmp_path):
    """An environment in which no agent or server is installed."""
    (tmp_path / "bin").mkdir()
    return {"PATH": str(tmp_path / "bin")}


@pytest.fixture
def ollama():
    class Models(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": [{"id": "nomic-embed-text"}, {"id": "qwen3:8b"}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Models) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_it_says_that_a_model_does_better_and_names_none_unasked(cli, tmp_path, bare):
    printed = cli("init", tmp_path / "notes", env=bare | {"ANTHROPIC_API_KEY": "made-up"}).stdout
    assert "A model does much better" in printed and "Recommended here: Claude Haiku" in printed
    assert "--preset anthropic" in printed and "made-up" not in printed
    assert open_kiln().settings.reviewer == "builtin"


def test_a_login_is_recommended_before_a_key_and_a_local_server(cli, tmp_path, bare, ollama):
    write(tmp_path / "bin/llm", "#!/bin/sh\n").chmod(0o755)
    env = bare | {"OPENAI_API_KEY": "made-up", "OLLAMA_HOST": ollama}
    assert cli.json("init", tmp_path / "notes", env=env)["presets"] == ["llm", "openai", "ollama"]


def test_a_switch_leaves_nothing_of_the_old_reviewer_and_points_to_again(kiln, cli, bare, ollama):
    write_user_config('preset = "llm"\napi_key_env = "WORK_KEY"\nmin_turns = 2')
    printed = cli("init", kiln.root, "--preset", "ollama", env=bare | {"OLLAMA_HOST": ollama}).stdout
    settings = open_kiln().settings
    assert (settings.reviewer, settings.model, settings.min_turns) == ("openai", "qwen3:8b", 2)
    assert (settings.preset, settings.api_key_env) == (None, None)
    assert "sweep --again" in printed and "does much better" not in printed


def test_a_server_that_is_not_there_is_explained(cli, tmp_path, bare):
    assert "Start it" in cli("init", tmp_path / "notes", "--preset", "ollama", env=bare, status=1).stderr


def test_on_a_terminal_it_reviews_the_backlog_and_opens_the_screen(tmp_path, bare):
    session("a")
    with OnScreen("init", tmp_path / "notes", columns=200, env=bare) as screen:
        screen.shows("Add hooks to claude-code")
        screen.press("n\n", then="Review your 1 past transcript now?")
        screen.press("y\n", then="Go through the 1 proposal now?")
        screen.press("y\n", then="accept")
        screen.press("a", then="Next:")
    assert len(list((tmp_path / "notes").glob("*.md"))) == 1


@pytest.mark.parametrize(
    ("preset", "lacking"), [("codex", "not on PATH"), ("openai", "OPENAI_API_KEY is not")]
)
def test_a_preset_that_cannot_work_yet_says_what_it_lacks(cli, bare, tmp_path, preset, lacking):
    assert lacking in cli("init", tmp_path / "notes", "--preset", preset, env=bare).stderr

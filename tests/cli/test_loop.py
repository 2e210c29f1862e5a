"""The whole loop, as a newcomer runs it."""

import json

import pytest

from tests.support.builders import lesson, write, write_chat
from tests.support.ollama import REVIEWER, ollama
from tests.support.terminal import OnScreen

RULE = "No, never use npm in this repo. Always use pnpm, because the lockfile is pnpm's."
TURNS = ("Add a date picker to the booking form.", RULE, "Thanks, that looks good.")
QUERY = "which package manager, npm or pnpm"


def walk_the_loop(cli, tmp_path, env=None):
    cli("init", tmp_path / "notes")
    write(tmp_path / "notes/release.md", "# Releasing\n\nTag the commit, then publish the package.")
    chat = write_chat(tmp_path / "chat.json", *TURNS)
    first = cli("run", chat, "--json", env=env)
    [session] = json.loads(first.stdout)["sessions"]
    assert [row["path"] for row in cli.json("search", QUERY)] in ([], ["release.md"])
    [accepted] = cli.json("proposals", "accept", *session["proposals"])
    assert cli.json("search", QUERY)[0]["path"] == accepted["path"]
    assert cli.json("run", chat, env=env)["sessions"][0]["proposals"] == []
    return first


def test_with_no_key(cli, tmp_path):
    assert walk_the_loop(cli, tmp_path).stderr.startswith("no aux model configured")


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_with_a_model(cli, tmp_path, server, provider):
    server.reply({"proposals": [lesson("Use pnpm, not npm", RULE)]})
    walk_the_loop(cli, tmp_path, server.env(provider))
    status = cli.json("status")
    assert (len(server.requests), status["spend"]["calls"], status["acceptance_rate"]) == (1, 1, 1)
    assert status["cost_per_accepted"] == status["spend"]["cost"]


def test_with_the_anthropic_sdk_and_a_real_local_model(cli, tmp_path):
    with ollama(context_tokens=4096, model=REVIEWER) as local:
        walk_the_loop(cli, tmp_path, local.env("anthropic") | {"REFLECT_TIMEOUT": "250"})
    status = cli.json("status")
    assert status["spend"]["calls"] >= 1
    assert status["acceptance_rate"] == 1


def test_a_failed_review_exits_1_and_shows_in_status(kiln, cli, tmp_path, server):
    server.fail(529, "Overloaded", times=3)
    result = cli.json("run", write_chat(tmp_path / "chat.json", *TURNS), env=server.env(), status=1)
    assert result["sessions"][0]["status"] == "failed"
    assert "chat failed:" in cli("status").stdout


def test_a_transcript_can_come_on_stdin(kiln, cli, tmp_path):
    chat = write_chat(tmp_path / "chat.json", *TURNS).read_text()
    assert cli.json("run", "-", stdin=chat)["sessions"][0]["status"] == "reviewed"
    [shown] = cli.json("sessions", "show", "-", stdin=chat)
    assert tuple(message["text"] for message in shown["messages"] if message["role"] == "human") == TURNS


def test_with_no_path_it_reviews_this_projects_latest_session(kiln, cli, tmp_path, home):
    assert "reflect run PATH" in cli("run", status=1).stderr
    records = [
        {"type": "user", "uuid": turn, "parentUuid": None, "sessionId": "s1", "cwd": str(tmp_path)}
        | {"message": {"role": "user", "content": turn}}
        for turn in TURNS
    ]
    write(home / ".claude/projects/app/s1.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    assert [row["state"] for row in cli.json("sessions", "list")] == ["waiting"]
    assert cli.json("run")["sessions"][0]["id"] == "s1"
    assert [row["state"] for row in cli.json("sessions", "list")] == ["reviewed"]


def test_with_no_kiln_the_remedy_is_named(cli):
    assert "reflect init" in cli("status", status=1).stderr


def test_init_says_what_is_shared(cli, tmp_path):
    write(tmp_path / "vault/diary.md", "Dear diary.")
    assert "only lessons that you accept" in cli("init", tmp_path / "vault").stdout
    assert "every note" in cli("init", tmp_path / "empty").stdout


def test_init_offers_a_preset_and_hooks_on_a_terminal(tmp_path, home):
    write(tmp_path / "bin/llm", "#!/bin/sh\n").chmod(0o755)
    (home / ".claude").mkdir()
    with OnScreen("init", tmp_path / "notes", columns=200, env={"PATH": str(tmp_path / "bin")}) as screen:
        screen.shows("to llm for review")
        screen.press("y\n", then="Add hooks to claude-code")
        screen.press("y\n", then="Next:")
    assert str(tmp_path / "bin/llm") in (home / ".config/reflect/config.toml").read_text()
    assert "SessionEnd" in (home / ".claude/settings.json").read_text()


def test_init_takes_the_kiln_option_in_either_place(cli, tmp_path):
    assert cli.json("--kiln", "first", "init")["kiln"] == str(tmp_path / "first")
    assert cli.json("init", "--kiln", "second")["kiln"] == str(tmp_path / "second")

"""The `command` provider and its presets, with scripts standing in for the agents."""

import json
import os
import sys

import pytest

from reflect import markers
from reflect.config import Settings
from reflect.errors import ModelError, ModelOutputError, PausedError
from reflect.ledger import spending
from reflect.models import presets
from reflect.models.gateway import open_model
from tests.support.answers import ONE, titles

REPORT = """
print(json.dumps({"prompt": prompt, "argv": sys.argv[1:], "cwd": os.getcwd(), "files": os.listdir(),
                  "mode": os.stat(".").st_mode & 0o777, "own": os.environ["REFLECT_OWN_RUN"]}))
"""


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


def agent(ledger, command="agent", **settings):
    return open_model(Settings(provider="command", command=command, **settings), ledger)


@pytest.mark.parametrize("command", ["agent 'a b' $HOME ;", ["agent", "a b", "$HOME", ";"]])
def test_it_runs_marked_in_an_empty_private_folder_without_a_shell(stand_in, ledger, command):
    """anthropics/claude-code#65511"""
    stand_in(REPORT)
    seen = json.loads(agent(ledger, command).ask_text("Review.", "größe", purpose="review"))
    assert seen["prompt"] == f"{markers.OWN_RUN}\nReview.\n\ngröße\n"
    assert (seen["argv"], seen["files"], seen["mode"], seen["own"]) == (["a b", "$HOME", ";"], [], 0o700, "1")
    assert not os.path.exists(seen["cwd"])


def test_a_reply_inside_claude_s_json_envelope_is_read(stand_in, ledger):
    stand_in(f"print({json.dumps({'type': 'result', 'result': json.dumps(ONE)})!r})")
    assert titles(agent(ledger)) == ["Use pnpm"]


@pytest.mark.parametrize(
    ("notice", "stream", "status"),
    [
        ("Claude AI usage limit reached|1782995530", "stdout", 1),
        ("You've hit your limit · resets 3pm", "stdout", 0),
        ("5-hour limit reached ∙ resets 3pm", "stdout", 1),
        ("Not logged in · Please run /login", "stdout", 1),
        ('API Error: 401 {"message": "OAuth token has expired"}', "stdout", 0),
        ("ERROR: You've hit your usage limit. Try again later.", "stderr", 1),
        ("ERROR: Your access token could not be refreshed.", "stderr", 1),
        ("Error: No key found - add one using 'llm keys set openai'", "stderr", 1),
    ],
)
def test_a_limit_or_a_lost_login_pauses_until_the_command_changes(stand_in, ledger, notice, stream, status):
    stand_in(f"print({notice!r}, file=sys.{stream}); sys.exit({status})")
    with pytest.raises(PausedError):
        titles(agent(ledger))
    stand_in(f"print({json.dumps(ONE)!r})")
    with pytest.raises(PausedError, match="paused until"):
        titles(agent(ledger))
    assert titles(agent(ledger, "agent --other")) == ["Use pnpm"]


def test_a_transcript_about_usage_limits_pauses_nothing(stand_in, ledger):
    stand_in("print(prompt, 'ERROR: stream closed', file=sys.stderr); sys.exit(3)")
    with pytest.raises(ModelError, match="status 3: ERROR: stream closed"):
        titles(agent(ledger), "why did I hit my usage limit?")
    stand_in("""print('{"title": "Mind the usage limit"}')""")
    assert titles(agent(ledger)) == ["Mind the usage limit"]


@pytest.mark.parametrize("code", ["pass", "print(prompt)"])
def test_silence_or_an_echo_is_no_answer(stand_in, ledger, code):
    stand_in(code)
    with pytest.raises(ModelOutputError):
        titles(agent(ledger))


def test_a_command_that_hangs_times_out(stand_in, ledger):
    stand_in("import time; time.sleep(600)")
    with pytest.raises(ModelError, match="`timeout`"):
        titles(agent(ledger, timeout=0.3))


def test_a_command_missing_from_this_path_leaves_no_pause(stand_in, ledger):
    with pytest.raises(PausedError, match="Cannot find `agent`"):
        titles(agent(ledger))
    assert spending.summary(ledger) == spending.Spending(0, 0, 0, 0, [])


def test_presets_are_offered_for_the_programs_found_without_running_them(stand_in, tmp_path):
    stand_in(f"open({str(tmp_path / 'ran')!r}, 'w')", "codex")
    assert [preset.name for preset in presets.available()] == ["codex"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("claude", ["-p", "", "--strict-mcp-config", "--no-session-persistence", '{"disableAllHooks":true}']),
        ("codex", ["exec", "--ephemeral", "--ignore-user-config", "read-only", "features.shell_tool=false"]),
        ("llm", ["--no-log"]),
    ],
)
def test_a_preset_works_with_cron_s_path_and_switches_tools_off(stand_in, ledger, monkeypatch, name, wanted):
    stand_in(REPORT, name)
    (preset,) = presets.available()
    monkeypatch.setenv("PATH", "/nowhere")
    reply = open_model(Settings(**preset.settings), ledger).ask_text("a", "b", purpose="review")
    assert set(json.loads(reply)["argv"]) >= {"--model", *wanted}

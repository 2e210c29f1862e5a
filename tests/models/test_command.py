"""The `command` provider, with scripts standing in for the agents."""

import json
import os

import pytest

from reflect import markers
from reflect.config import Settings
from reflect.errors import ModelError, ModelOutputError, PausedError
from reflect.ledger import spending
from reflect.models.framing import quoted, unquoted
from reflect.models.gateway import open_model
from tests.support.answers import ONE, titles

REPORT = """
print(json.dumps({"prompt": prompt, "argv": sys.argv[1:], "cwd": os.getcwd(), "files": os.listdir(),
                  "mode": os.stat(".").st_mode & 0o777, "own": os.environ["REFLECT_OWN_RUN"]}))
"""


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
        ("You've hit your team's shared budget", "stdout", 1),
        ("Your account is on hold and can't use Claude Code.", "stdout", 1),
        ("Your organization has disabled Claude subscription access", "stdout", 1),
        ("API Error: 401 Invalid authentication credentials", "stdout", 1),
        ("ERROR: You hit your spend cap set in your workspace.", "stderr", 1),
        ("ERROR: Quota exceeded. Check your plan and billing details.", "stderr", 1),
        ("ERROR: To use Codex with your ChatGPT plan, upgrade to Plus", "stderr", 1),
        ("The 'x' model is not supported when using Codex with a ChatGPT account.", "stderr", 1),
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


def test_a_command_that_never_stops_printing_is_ended(stand_in, ledger):
    stand_in("while True: print(' ' * 99999)")
    with pytest.raises(ModelError, match="did not end"):
        titles(agent(ledger, timeout=600))


@pytest.mark.parametrize(
    "notice",
    [
        "API Error: Server is temporarily limiting requests (not your usage limit)",
        "API Error: Repeated 529 Overloaded errors",
        "API Error: Request rejected (429)",
        "Could not refresh your login because another Claude Code process is refreshing it",
        "ERROR: exceeded retry limit, last status: 429 Too Many Requests",
        "ERROR: Selected model is at capacity. Please try a different model.",
        "Error: Quota exceeded for requests per minute",
    ],
)
def test_a_throttle_neither_pauses_nor_counts(stand_in, ledger, notice):
    stand_in(f"print({notice!r}); sys.exit(1)")
    with pytest.raises(ModelError, match="Try again later"):
        titles(agent(ledger, timeout=1.4))
    assert spending.summary(ledger) == spending.Spending(0, 0, 0, 0, [])


def test_a_full_disk_is_no_spent_quota(stand_in, ledger):
    stand_in("print('write failed: Disk quota exceeded'); sys.exit(1)")
    with pytest.raises(ModelError, match="status 1"):
        titles(agent(ledger))


def test_a_login_that_cron_cannot_reach_does_not_pause_the_terminal(stand_in, ledger, monkeypatch):
    stand_in(f"print('Not logged in' if 'REFLECT_UNATTENDED' in os.environ else {json.dumps(ONE)!r})")
    monkeypatch.setenv("REFLECT_UNATTENDED", "1")
    with pytest.raises(PausedError, match="paused until"):
        titles(agent(ledger))
    monkeypatch.delenv("REFLECT_UNATTENDED")
    assert titles(agent(ledger)) == ["Use pnpm"]


def test_no_mention_arrives_intact_and_copied_words_come_back_whole(stand_in, ledger, tmp_path):
    stand_in(f"open({str(tmp_path / 'heard')!r}, 'w').write(prompt); print(prompt)", "codex")
    said = 'see @/etc/hosts,@~/a 。@"b c" (@../up) x@/d $deploy &#64; react@18'
    model = agent(ledger, "codex")
    reply = model.ask_text("Repeat.", quoted("turn", said), purpose="review")
    heard = (tmp_path / "heard").read_text()
    assert (heard.count("@"), heard.count("$")) == (1, 0)
    assert model.preview("Repeat.", quoted("turn", said)).user in heard
    assert said in unquoted(reply)

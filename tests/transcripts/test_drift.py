"""A changed format is reported, and an ordinary session is not."""

import json
import re

import pytest

from reflect.transcripts import read_bytes_as_sessions
from tests.support import transcript_calls as calls
from tests.support.transcript_samples import lines
from tests.support.transcripts import Reply, Shell, claude_code_records, write_lines


def read(text):
    [session] = read_bytes_as_sessions(text.encode())
    return session


@pytest.mark.parametrize(
    ("write", "old", "new"),
    [
        (calls.claude_code, '"type": "user"', '"type": "person"'),
        (calls.claude_code, '"content"', '"blocks"'),
        (calls.claude_code, '"command"', '"line"'),
        (calls.claude_code, '"tool_use"', '"tool_request"'),
        (calls.codex, "custom_tool_call", "script_call"),
        (calls.codex, "tools.exec_command", "host.run"),
        (calls.codex, "UserMessage", "PersonMessage"),
        (calls.claude_code, '"type": "text", "text": "[AN]', '"type": "typed", "text": "'),
        (calls.qwen, '"type": "user"', '"type": "prompt"'),
        (calls.copilot, "user.message", "prompt.sent"),
    ],
)
def test_a_changed_format_is_reported_with_its_version(write, old, new):
    session = read(re.sub(old, new, write(calls.ERROR)))
    assert "9.9 may have changed" in session.drift
    assert session.warnings == [session.drift]


@pytest.mark.parametrize(
    ("write", "old", "new"),
    [
        (calls.antigravity, "USER_INPUT", "PROMPT"),
        (calls.continue_dev, '"user"', '"person"'),
        (calls.copilot_chat, '"message"', '"prompt"'),
        (calls.droid, '"user"', '"person"'),
        (calls.gemini, '"user"', '"person"'),
        (calls.kiro, '"Prompt"', '"Input"'),
        (calls.opencode_2, '"user"', '"person"'),
        (calls.pi, '"user"', '"person"'),
        (calls.windsurf, "user_response", "text"),
    ],
)
def test_prompts_that_are_no_longer_found_are_reported(write, old, new):
    assert "may have changed" in read(write(calls.ERROR).replace(old, new)).drift


def test_a_session_that_only_carries_out_a_plan_raises_no_alarm():
    records = claude_code_records(["Implement the following plan:\n\n# A page", Reply("Done.")])
    session = read(lines(*records, {"type": "novelty", "data": {"a": 1}}))
    assert (session.human_turns, session.warnings) == ([], [])


def test_new_bookkeeping_raises_no_alarm():
    bookkeeping = [{"type": f"title-{number}", "sessionId": "s", "about": {"a": 1}} for number in range(9)]
    assert read(lines(*claude_code_records(["Add a page", Reply("Done.")]), *bookkeeping)).warnings == []


def test_a_run_that_recorded_no_prompt_raises_no_alarm():
    assert read(lines(*claude_code_records([Shell("ls"), Reply("Done.")]))).warnings == []


def test_a_few_unknown_records_are_only_counted(cli, tmp_path):
    path = write_lines(tmp_path / "s.jsonl", [*claude_code_records(["Go", Reply("Done.")]), {"uuid": "x"}])
    shown = cli("sessions", "show", path, "--json")
    assert "1 record of an unknown kind" in shown.stderr
    assert json.loads(shown.stdout)[0]["warnings"] == []


def test_a_change_to_a_lost_part_of_copilots_log_is_reported():
    first, _, *rest = calls.copilot_chat(calls.ERROR).splitlines(keepends=True)
    assert "skipped 2 changes" in read("".join([first, *rest])).warnings[0]


def test_a_message_of_pis_under_an_unknown_type_is_counted():
    assert (
        read(re.sub('"type": "message"', '"type": "note"', calls.pi(calls.ERROR), count=1)).unknown_records
        == 1
    )


def test_a_prompt_of_kiros_in_an_unknown_block_is_counted():
    assert read(calls.kiro(calls.ERROR).replace('"kind": "text"', '"kind": "typed"', 1)).unknown_records == 1


@pytest.mark.parametrize(("code", "failed"), [('"0"', False), ('"2"', True), ("null", False)])
def test_an_exit_code_may_be_text(code, failed):
    session = read(calls.windsurf(calls.ERROR).replace('"exit_code": 1', f'"exit_code": {code}'))
    assert [message.failed for message in session.messages if message.shell] == [failed]

"""Every agent's commands, failures and edits are read, and our own guards are never taken for the person."""

import json

import pytest

from reflect import markers
from reflect.transcripts import read_bytes_as_sessions, read_sessions
from reflect.transcripts.tools import describe_call
from tests.support import transcript_calls as calls
from tests.support.transcript_calls import COMMAND, ERROR, FILE, FOLDER, WRITERS, codex_event, codex_script
from tests.support.transcript_samples import ASK, CORRECTION, REPLY, document, lines, write_opencode_database
from tests.support.transcripts import Rejected, Shell, claude_code_records, codex_records

NOTES = f"{markers.RECALL_OPEN}Use pnpm, never npm.{markers.RECALL_CLOSE}"
ESCAPED = NOTES.replace("<", "&lt;").replace(">", "&gt;")
each_agent = pytest.mark.parametrize("write", WRITERS, ids=lambda write: write.__name__)


def read(text, encoding="utf-8"):
    [session] = read_bytes_as_sessions(text.encode(encoding))
    return session


def said(session):
    return [(m.role, m.text) for m in session.messages if m.role != "tool" and m.text]


def tools(session):
    return [message for message in session.messages if message.role == "tool"]


@each_agent
def test_words_commands_and_edits_are_read(write):
    text = write(ERROR)
    for session in (read(text), read(text.replace("\n", "\r\n"), "utf-16")):
        assert (session.format, session.warnings) == (WRITERS[write], [])
        assert said(session) == [("human", ASK), ("assistant", REPLY), ("human", CORRECTION)]
        ran, edit = tools(session)
        assert (ran.call, ran.shell, ran.failed, ran.edited) == (COMMAND, True, True, ())
        assert ERROR in ran.text
        assert (edit.edited, edit.failed, session.visited) == ((FILE,), False, [FILE])
        assert session.cwd == (FOLDER if FOLDER in text.replace(FILE, "") else "")


@each_agent
@pytest.mark.parametrize("notes", [NOTES, ESCAPED], ids=["plain", "escaped"])
def test_a_call_that_we_denied_is_no_failure_and_no_refusal(write, notes):
    session = read(write(f"Blocked by a hook: {notes}"))
    assert [call.edited for call in tools(session)] == [(FILE,)]
    assert [(turn.text, turn.occasion) for turn in session.human_turns] == [
        (ASK, "prompt"),
        (CORRECTION, "prompt"),
    ]


@each_agent
def test_a_reminder_leaves_a_failure_as_it_is(write):
    ran, _ = tools(read(write(f"{ERROR}\n\n{NOTES}")))
    assert ran.failed and ERROR in ran.text and "pnpm" not in ran.text


@each_agent
def test_our_reason_for_sending_the_agent_back_is_no_human_turn(write):
    text = write(ERROR).replace(CORRECTION, NOTES).replace("No,   \nwe use pnpm here", NOTES)
    assert [turn.text for turn in read(text).human_turns] == [ASK]


def test_our_denial_in_the_words_of_a_refusal_is_not_the_persons():
    session = read(lines(*claude_code_records([ASK, Rejected(COMMAND, NOTES), CORRECTION])))
    assert [(m.role, m.occasion) for m in session.messages] == [("human", "prompt")] * 2


def test_a_file_that_holds_our_notes_was_still_read():
    [call] = tools(read(lines(*claude_code_records([ASK, Shell("cat saved.txt", NOTES)]))))
    assert (call.call, call.text) == ("cat saved.txt", "")


@pytest.mark.parametrize(
    ("tool", "arguments", "edited"),
    [
        ("NotebookEdit", {"notebook_path": "a.ipynb"}, ("a.ipynb",)),
        ("str_replace_editor", {"command": "view", "path": "a"}, ()),
        ("Read", {"file_path": "a"}, ()),
        ("TodoWrite", {"todos": []}, ()),
        (
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": "a"}, {"filePath": "b"}]},
            ("a", "b"),
        ),
        (
            "apply_patch",
            "*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** Add File: c",
            ("a", "b", "c"),
        ),
        ("shell", {"command": ["bash", "-lc", f"apply_patch <<'E'\n{calls.PATCH}\nE"]}, (FILE,)),
    ],
)
def test_edited_files(tool, arguments, edited):
    assert describe_call(tool, arguments).edited == edited


def ran(command, code):
    return codex_event("CommandExecution", id="x", command=["zsh", "-lc", command], exit_code=code)


def codex_calls(*records):
    session = read(lines(*codex_records([ASK]), *records))
    return [(call.call, call.failed, call.rejected) for call in tools(session)]


def test_codexs_events_tell_which_command_of_a_script_failed():
    script = 'await tools.exec_command({cmd:"make"}); await tools.exec_command({"cmd": "echo \\"a\\""})'
    records = codex_script(script, "completed", "", ran("make", 2), ran('echo "a"', 0))
    assert codex_calls(*records) == [("make", True, False), ('echo "a"', False, False)]


def test_commands_that_a_script_computes_come_from_the_events():
    script = 'for (const cmd of ["ls", "pwd"]) await tools.exec_command({cmd})'
    records = codex_script(script, "completed", "", ran("ls", 0), ran("pwd", 1))
    assert codex_calls(*records) == [("ls", False, False), ("pwd", True, False)]


def test_a_command_that_outlasts_its_script_is_listed_once():
    records = codex_script('await tools.exec_command({cmd:"make"})', "completed", "still running")
    assert codex_calls(*records, ran("make", 2)) == [("make", True, False)]


def test_a_plain_call_with_an_event_is_listed_once():
    call, output = codex_records([Shell("make", failed=True)])[1:]
    assert codex_calls(call, ran("make", 1), output) == [("make", True, False)]


def test_a_refused_script_is_a_refusal():
    records = codex_script(
        'await tools.exec_command({cmd:"make"})', "failed", "Script error:\nrejected by user"
    )
    assert codex_calls(*records) == [("make", False, True)]


def test_code_inside_a_patch_is_not_run():
    patch = json.dumps(calls.PATCH.replace("+b", "+tools.exec_command({cmd:'rm x'})"))
    assert codex_calls(*codex_script(f"await tools.apply_patch({patch})", "completed", "")) == [
        (FILE, False, False)
    ]


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_opencode_2s_database_gives_each_session_once(tmp_path, is_upgraded):
    path = tmp_path / "opencode.db"
    if is_upgraded:
        write_opencode_database(path)
    first, *never_copied = read_sessions(calls.write_opencode_2_database(path))
    assert said(first) == [("human", ASK), ("assistant", REPLY), ("human", CORRECTION)]
    assert [call.failed for call in tools(first)] == [True, False]
    assert [session.id for session in never_copied] == ["ses_2"] * is_upgraded


@pytest.mark.parametrize(
    "result",
    [
        f"The user denied this operation and said:\n<feedback>\n{CORRECTION}\n</feedback>",
        json.dumps({"status": "denied", "feedback": CORRECTION}),
    ],
)
def test_a_refusal_in_cline_or_roo_keeps_what_was_said(result):
    users = [[f"<task>{ASK}</task>", calls.STATE], [f"[execute_command for '{COMMAND}'] Result:", result]]
    session = read(document([{"role": "user", "content": calls.text_blocks(*texts)} for texts in users]))
    _, call, words = session.messages
    assert (call.call, call.rejected, words.text, words.occasion) == (COMMAND, True, CORRECTION, "rejection")


def test_a_helper_of_clines_command_line_has_no_human_turns(tmp_path):
    paths = [tmp_path / f"{name}.messages.json" for name in (tmp_path.name, "helper")]
    for path in paths:
        path.write_text(calls.cline_command_line(ERROR), encoding="utf-8")
    assert [len(next(read_sessions(path)).human_turns) for path in paths] == [2, 0]


def test_talk_about_clines_tags_does_not_make_a_chat_clines():
    said = "why is <environment_details> sent with each prompt?"
    assert read(document([{"role": "user", "content": said}])).human_turns[0].text == said


def test_a_quoted_prompt_to_opencode_is_read_as_it_is_stored():
    messages = [{"type": "user", "time": {}, "text": '"Fix the build"'}]
    assert read(document({"info": {}, "messages": messages})).human_turns[0].text == '"Fix the build"'

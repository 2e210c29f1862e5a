"""What a program wrote under the user's role is left out, and what a person typed is kept."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from reflect import markers
from reflect.transcripts import Message, Session, read_bytes_as_sessions, read_sessions
from reflect.transcripts.prompts import human_words
from reflect.transcripts.templates import LEFT_OUT, paragraph_marks, without_repeats
from tests.support.transcript_samples import lines
from tests.support.transcripts import Reply, Shell, claude_code_records, codex_records, write_lines

TYPED = "use pnpm here"
TEMPLATE = "Review the changes of day 12.\n\n" + "Check each file for faults, and never skip one. " * 8


def words(*records):
    [session] = read_bytes_as_sessions(lines(*records).encode())
    return [turn.text for turn in session.human_turns]


@pytest.mark.parametrize(
    "prompt",
    [
        f"<new_hosts_context>\nNever leave this folder.\n</new_hosts_context>\n\n{TYPED}",
        f"<new_hosts_context>Stay here.</new_hosts_context> {TYPED}",
        f'<a-b x="1">\nOne.\n</a-b>\n<c:d>Two.</c:d>\n{TYPED}\n\n<E_F>\nThree.\n</E_F>',
        f"<hook_context>Notes.</hook_context>\n\n{TYPED}",
        f"<local_state>Noon.</local_state>\n<user_query>\n{TYPED}\n</user_query>\nAnswer briefly.",
        f"# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\n{TYPED}",
        f"{TYPED}\n\n--- Cursor Command: tidy.md ---\nNever sort.\n--- End Command ---",
        f'{TYPED}\n<context ref="file:///a.md">\nNever sort.\n</context>',
        f'<skill name="tidy">\nNever sort.\n</skill>\n\n{TYPED}',
    ],
)
def test_the_words_beside_a_wrapper_are_kept(prompt):
    assert human_words(prompt) == TYPED


@pytest.mark.parametrize(
    "prompt",
    [
        "<heartbeat>Always check the queue.</heartbeat>",
        '<next-months-event from="ci">Always rebase.</next-months-event>',
        "<task-notification>\nDone.\n</task-notification>\nRead the output file.",
        "<host_note>Hello.</host_note>\n<task-notification>Done.</task-notification>\nRead it.",
        "Another Claude session sent a message:\n<teammate-message>Never lint.</teammate-message>",
        "[SYSTEM DIRECTIVE: CONTINUE]\nNever stop.",
        "Never stop.\n<!-- SOME_PLUGIN_SIGNATURE -->",
        "@agent Try Again",
        '@agent Weiter: "Weiter iterieren?"',
        "/model opus",
        f"A hook said: {markers.RECALL_OPEN}Run the tests.{markers.RECALL_CLOSE}",
    ],
)
def test_a_programs_prompt_has_no_words(prompt):
    assert human_words(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "<rules>\nAlways use tabs.\n</rules>",
        "<task>Add a page.</task>\n<constraints>No new packages.</constraints>",
        "<div>\nHello\n</div>\nnever centre this",
        "<date-picker>x</date-picker> is misaligned",
        "why does this not render:\n<date-picker>\nx\n</date-picker>",
        "follow the style_guide below\n<style_guide>\nTabs.\n</style_guide>",
        "<private>\n<user_query>my password</user_query>\n</private>",
        "<stdin>:1: error, always check the input",
        "[lint] 3 issues\nalways fix these",
        "@agent always use tabs",
        "/etc/hosts is wrong",
        "Implement the plan, but not the footer",
    ],
)
def test_what_a_person_may_type_is_kept(prompt):
    assert human_words(prompt) == prompt


def test_telling_a_prompts_words_is_cheap_enough_for_the_hook():
    script = "import sys, reflect.transcripts.prompts as p; p.human_words('hi'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"dataclasses", "reflect.text", "reflect.transcripts.session", "reflect.transcripts.builder"}
    assert all(map(find_spec, heavy))
    assert heavy.isdisjoint(loaded)


def test_a_formats_own_flag_is_believed():
    assert words(
        {"role": "user", "content": "Go on.", "injected": True}, {"role": "user", "content": TYPED}
    ) == [TYPED]


def test_a_doubled_prompt_counts_once_until_it_is_answered():
    assert words(*claude_code_records([TYPED, TYPED, Reply("OK"), TYPED])) == [TYPED, TYPED]


@pytest.mark.parametrize(
    ("answer", "typed"),
    [("Redis", []), ("Redis, SQLite", []), ("Redis, but only here", ["Redis, but only here"])],
)
def test_a_label_from_the_agents_menu_was_not_typed(answer, typed):
    call, result = claude_code_records([Shell("")])
    menu = {"questions": [{"options": [{"label": "SQLite"}, {"label": "Redis"}]}]}
    call["message"]["content"][0] |= {"name": "AskUserQuestion", "input": menu}
    assert words(call, result | {"toolUseResult": {"answers": {"Which?": answer}}}) == typed


def test_a_role_given_through_the_sdk_is_a_programs():
    records = claude_code_records(["You are a summariser. Never use tools.", Reply("OK"), TYPED])
    assert words(*(record | {"entrypoint": "sdk-py"} for record in records)) == [TYPED]
    assert len(words(*records)) == 2


def test_another_memory_tools_session_is_left_out():
    [session] = read_bytes_as_sessions(
        lines(*claude_code_records(["Hello memory agent", "a new kind"])).encode()
    )
    assert "memory tool" in session.excluded


def test_of_an_imported_session_only_the_new_turns_count():
    header, *copied = codex_records(["said in Claude Code", Reply("<EXTERNAL SESSION IMPORTED>")])
    added = codex_records([TYPED])[1:]
    assert words(header, *copied, *added) == [TYPED]
    copied[0]["payload"]["turn_id"] = "external-import-turn-1"
    assert words(header, *copied[:3], *added) == [TYPED]


def test_a_session_that_codex_lists_as_imported_is_left_out(tmp_path):
    rollout = write_lines(tmp_path / "sessions/2026/rollout-a.jsonl", codex_records([TYPED], session="a"))
    assert not next(read_sessions(rollout)).excluded
    imports = {"records": [{"imported_thread_id": "a"}]}
    (tmp_path / "external_agent_session_imports.json").write_text(json.dumps(imports))
    assert "copy" in next(read_sessions(rollout)).excluded


@pytest.mark.parametrize(
    ("first", "again", "left"),
    [
        (TEMPLATE, TEMPLATE.replace("12", "13"), LEFT_OUT),
        (TEMPLATE, f"{TEMPLATE}\n\n{TYPED}", TYPED),
        (TYPED, TYPED, TYPED),
        (f"Thanks.\n\n{'a' * 400}", f"Thanks.\n\n{'b' * 400}", f"Thanks.\n\n{'b' * 400}"),
    ],
    ids=["a timer", "a template with words added", "short", "little in common"],
)
def test_long_text_from_another_session_is_a_template(first, again, left):
    earlier, later = (Session("s", "text", "-", [Message("human", text)]) for text in (first, again))
    assert without_repeats(later, paragraph_marks(earlier)).messages[0].text == left

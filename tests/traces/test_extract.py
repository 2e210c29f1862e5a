import gzip
import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflect import markers
from reflect.errors import InputError, NotFoundError, TranscriptError
from reflect.traces.evaluate import evaluate
from reflect.traces.labelled_steps import as_markup
from reflect.traces.propose import extract_trace, read_trace
from reflect.transcripts import read_sessions
from tests.support.builders import write, write_chat
from tests.support.reasoning import SOLVED, WORK, kinds
from tests.support.transcripts import Rejected, Reply, Shell, write_claude_code, write_codex, write_gemini

PROSE = (
    "The report is slow. I suspected a missing index. I ran EXPLAIN on the query. It showed a full scan. "
    "I decided to index the date column. Therefore the query now takes 20 ms. Next time I start there."
)


def test_markup_gives_every_type_of_step_and_the_context():
    trace = extract_trace(SOLVED)
    assert kinds(trace) == ["thought", "action", "observation", "decision", "conclusion", "reflection"]
    assert asdict(trace)["steps"][1] == {"type": "action", "content": "TZ=UTC pytest tests/test_login.py"}
    assert asdict(trace.context) == {
        "goal": "Fix the login test that fails at night",
        "task_type": "debugging",
        "domain": "programming",
        "complexity": "low",
        "outcome": "success",
        "session": None,
        "project": None,
    }


@pytest.mark.parametrize(
    "text",
    [
        "Thought 1: look\nAction 1: ls src\nObservation 1: empty",
        "**Thought:** look\n\n**Action**: ls src\n\n**Observation:** empty",
        "## Thought\nlook\n## Action\nls src\n## Observation\nempty",
        "1. THOUGHT: look\r\n2. ACTION: ls src\r\n3. OBSERVATION: empty",
        "- thought: look\n- action: ls src\n- result: empty",
        "<thinking>look</thinking><action>ls src</action>\n<observation>\nempty\n</observation>",
        "Thought: look Action: ls src Observation: empty",
        "[Thought] look\n[Action] ls src\n[Observation] empty",
        "Thought: look\nAction: ls\nAction Input: src\nObservation: empty",
        "\n        Thought: look\n        Action: ls src\n        Observation: empty\n",
        "```\nThought: look\nAction: ls src\nObservation: empty\n```",
    ],
)
def test_markup_is_read_however_it_is_styled(text):
    steps = [(step.type, step.content) for step in extract_trace(text).steps]
    assert steps == [("thought", "look"), ("action", "ls src"), ("observation", "empty")]


def test_labels_may_share_a_line():
    assert kinds(extract_trace("Thought: Look. Action: List it. Final Answer: 4")) == [
        "thought",
        "action",
        "conclusion",
    ]


@pytest.mark.parametrize("ending", ["That solves it.", "It works now.", "This fixes the error."])
def test_prose_that_ends_well_is_no_failure(ending):
    trace = extract_trace(f"The error says that the port is taken. I killed the old server. {ending}")
    assert (kinds(trace), trace.context.outcome) == (["observation", "action", "conclusion"], "success")


def test_prose_is_typed_by_its_cues():
    trace = extract_trace(PROSE)
    assert kinds(trace) == [
        "thought",
        "thought",
        "action",
        "observation",
        "decision",
        "conclusion",
        "reflection",
    ]
    context = trace.context
    assert (context.goal, context.task_type, context.domain) == (
        "The report is slow.",
        "optimization",
        "database",
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hello",
        "The weather is mild today. We had lunch by the river. The ferry leaves at six.",
        "I think it is a nice song.",
        "Action: book the room\nAction: send the agenda",
        "Question: opening hours?\nAnswer: nine to five",
        "Preheat the oven. Mix the flour and butter. Bake for an hour, then let it cool.",
        "def add(a, b):\n    return a + b\n",
        f"{markers.RECALL_OPEN}\n{SOLVED}{markers.RECALL_CLOSE}",
    ],
)
def test_text_with_no_reasoning_gives_no_trace(text):
    assert extract_trace(text) is None
    assert read_trace(text.encode()) is None


@pytest.mark.parametrize("write_session", [write_claude_code, write_codex, write_gemini])
def test_an_agents_thinking_and_calls_become_steps(tmp_path, write_session):
    trace = read_trace(write_session(tmp_path / "session.jsonl", WORK))
    assert kinds(trace) == [
        "thought",
        "action",
        "observation",
        "decision",
        "action",
        "observation",
        "conclusion",
    ]
    assert trace.steps[2].content.startswith("Failed: ")
    assert (trace.context.goal, trace.context.outcome) == (WORK[0], "success")


def test_a_refused_call_and_the_persons_words_are_observations(tmp_path):
    turns = [
        *WORK,
        Rejected("git push", "not yet"),
        Reply("I will wait.", thinking="They want to review it."),
    ]
    observed = [step.content for step in read_trace(write_claude_code(tmp_path / "s.jsonl", turns)).steps]
    assert "Failed: the person refused this call." in observed
    assert "The person said: not yet" in observed


def test_each_source_can_be_switched_off(tmp_path):
    (session,) = read_sessions(write_claude_code(tmp_path / "session.jsonl", WORK))
    assert extract_trace(session, agent=False) is None
    assert extract_trace(session, markup=False, prose=False) == extract_trace(session)
    assert extract_trace(PROSE, prose=False) is None
    assert extract_trace(SOLVED, markup=False, prose=False) is None


def swe_run(path, exit_status):
    turns = [
        ("Let me see the failure.", "python sum.py", "3"),
        ("The range stops one short.", "edit 2:2", "File updated."),
        ("Run it again.", "python sum.py", "6"),
        ("The sum is right, so the bug is fixed.", "submit", "diff --git a/sum.py b/sum.py"),
    ]
    task = (
        "Solve this issue in our repository.\nISSUE:\nThe sum is off by one\n\nINSTRUCTIONS:\nUse the tools."
    )
    run = {
        "environment": "main",
        "trajectory": [dict(zip(("thought", "action", "observation"), turn, strict=True)) for turn in turns],
        "history": [
            {"role": "system", "content": "You are a programmer."},
            {"role": "user", "content": task},
        ],
        "info": {"exit_status": exit_status},
    }
    return write(path, json.dumps(run))


def test_an_unattended_run_has_its_issue_as_goal_and_ends_with_its_claim(tmp_path):
    trace = read_trace(swe_run(tmp_path / "run.traj", "submitted"))
    assert (trace.context.goal, trace.context.outcome) == ("The sum is off by one", "success")
    assert trace.conclusion == "The sum is right, so the bug is fixed."
    assert evaluate(trace, None, 0.6).should_store


def test_a_run_that_hit_its_limit_failed_whatever_it_claims(tmp_path):
    assert read_trace(swe_run(tmp_path / "run.traj", "submitted (exit_cost)")).context.outcome == "failure"


def test_small_talk_gives_no_trace(tmp_path):
    assert read_trace(write_chat(tmp_path / "chat.json", "hi", "thanks")) is None


def test_the_last_session_with_reasoning_is_taken_unless_one_is_named(tmp_path):
    chats = [
        {
            "id": name,
            "messages": [{"role": "user", "content": "Help"}, {"role": "assistant", "content": reply}],
        }
        for name, reply in (("one", SOLVED), ("two", PROSE), ("three", "Hello."))
    ]
    path = write(tmp_path / "chats.json", json.dumps(chats))
    assert read_trace(path).context.session == "two"
    assert read_trace(path, session="one").context.session == "one"
    with pytest.raises(NotFoundError, match="four"):
        read_trace(path, session="four")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    text = SOLVED.replace("login", "café")
    assert read_trace(
        write(tmp_path / "t.txt", text.replace("\n", "\r\n").encode(encoding))
    ) == extract_trace(text)


def test_a_compressed_transcript_is_read(tmp_path):
    plain = write_claude_code(tmp_path / "session.jsonl", WORK)
    assert read_trace(gzip.compress(plain.read_bytes())).id == read_trace(plain).id


def test_both_printed_forms_read_back_as_the_same_trace(tmp_path):
    turns = [*WORK[:-1], Shell("cat log", "start\nThought: this is only output\n  indented"), WORK[-1]]
    trace = read_trace(write_claude_code(tmp_path / "session.jsonl", turns))
    assert read_trace(json.dumps(asdict(trace)).encode()) == trace
    assert read_trace(as_markup(trace).encode()).steps == trace.steps


def test_secrets_are_in_no_step():
    key = "ghp_" + "a1B2" * 9
    text = f"Thought: try {key}\nAction: login <private>my diary</private>"
    given_as_json = json.dumps({"steps": [{"type": "thought", "content": text}]})
    for trace in (extract_trace(text), read_trace(given_as_json.encode())):
        assert key not in repr(trace)
        assert "diary" not in repr(trace)


@pytest.mark.parametrize(
    "steps", [[], "none", [{"type": "dream", "content": "x"}], [{"type": "thought"}], [[1]]]
)
def test_a_malformed_trace_is_explained(steps):
    with pytest.raises(InputError, match="trace"):
        read_trace(json.dumps({"steps": steps}).encode())


def test_damaged_json_is_not_read_as_prose():
    with pytest.raises(TranscriptError):
        read_trace(json.dumps({"steps": [{"type": "thought", "content": PROSE}]})[:-5].encode())


PIECES = [
    "Thought:",
    "Action:",
    "Goal:",
    "Conclusion: ",
    "<think>",
    "I ran",
    "therefore",
    ". ",
    "\n",
    " ",
    "`",
    "é",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=20).map("".join))
def test_any_text_gives_no_trace_or_one_that_can_be_scored(text):
    if trace := extract_trace(text):
        assert all(step.content for step in trace.steps)
        assert 0 <= evaluate(trace, None, 0.6).quality <= 1

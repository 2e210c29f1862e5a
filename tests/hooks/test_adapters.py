"""Each agent's own events go in, and the replies that it understands come out."""

import json
import os

import pytest

from reflect import spool
from reflect.hooks import held, install
from reflect.hooks.adapters import adapter_for
from tests.support.builders import write, write_note
from tests.support.hooks import context_of, event, fire, send

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b c.py\n+*** Add File: no\n*** Delete File: d\n"
BY_SHELL = f"apply_patch <<'EOF'\n{PATCH}EOF"
AMEND = {"command": "git commit --amend"}


@pytest.fixture
def lessons(kiln):
    """The worker's lock is held, so that none starts."""
    write_note(kiln, "utc.md", "Store timestamps in UTC", "Keep 2>&1 too.", reflect_id="utc")
    write_note(kiln, "pnpm.md", "Use pnpm", "Install packages with pnpm, never with npm.")
    write_note(kiln, "amend.md", "Never amend", "Make a new commit.", guard={"command": [AMEND["command"]]})
    write_note(kiln, "sql.md", "Mind the schema", "It is generated.", guard={"file": ["*.sql"]})
    write_note(kiln, "lint.md", "Lint last", "It finds slips.", guard={"finish": True})
    lock = spool.claim()
    yield
    os.close(lock)


@pytest.mark.parametrize(
    ("agent", "fields", "command", "edits"),
    [
        ("claude-code", {"tool_name": "Bash", "tool_input": AMEND}, AMEND["command"], []),
        ("claude-code", {"tool_name": "NotebookEdit", "tool_input": {"notebook_path": "a"}}, "", ["a"]),
        ("claude-code", {"tool_name": "Read", "tool_input": {"file_path": "a"}}, "", []),
        ("claude-code", {"tool_name": "Bash", "tool_input": {"command": ["ls"]}}, "", []),
        ("claude-code", {"tool_name": "Edit", "tool_input": {"file_path": "a\0"}}, "", []),
        (
            "claude-code",
            {"tool_name": "Write", "tool_input": {"file_path": "a", "content": PATCH}},
            "",
            ["a"],
        ),
        (
            "codex",
            {"tool_name": "apply_patch", "tool_input": {"command": PATCH}},
            "",
            ["a.py", "b c.py", "d"],
        ),
        (
            "codex",
            {"tool_name": "Bash", "tool_input": {"command": BY_SHELL}},
            BY_SHELL,
            ["a.py", "b c.py", "d"],
        ),
        ("gemini", {"tool_name": "replace", "tool_input": {"file_path": "a"}}, "", ["a"]),
        ("cursor", {"tool_name": "Shell", "tool_input": AMEND, "cwd": ""}, AMEND["command"], []),
        ("copilot", {"toolName": "bash", "toolArgs": json.dumps(AMEND)}, AMEND["command"], []),
        ("copilot", {"toolName": "apply_patch", "toolArgs": PATCH}, "", ["a.py", "b c.py", "d"]),
        ("copilot", {"toolName": "str_replace_editor", "toolArgs": {"command": "view", "path": "a"}}, "", []),
        ("opencode", {"tool_name": "write", "tool_input": {"filePath": "a"}}, "", ["a"]),
    ],
)
def test_a_call_becomes_a_shell_line_or_edited_files(agent, fields, command, edits):
    read = adapter_for(agent).read(fields)
    assert (read.command, read.edits) == (command, edits)


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_claude_code_and_codex_are_paused_reminded_and_sent_back(lessons, agent):
    def call(tool, arguments):
        return fire("PreToolUse", agent=agent, tool_name=tool, tool_input=arguments).get("hookSpecificOutput")

    paused = call("Bash", AMEND)
    assert paused["permissionDecision"] == "deny" and "Never amend" in paused["permissionDecisionReason"]
    assert call("Bash", AMEND) is None
    edits = {
        "claude-code": ("Edit", {"file_path": "a.sql"}),
        "codex": ("apply_patch", {"command": "*** Add File: a.sql"}),
    }
    reminded = call(*edits[agent])
    assert (
        set(reminded) == {"hookEventName", "additionalContext"} and "schema" in reminded["additionalContext"]
    )
    sent_back = fire("Stop", agent=agent)
    assert sent_back["decision"] == "block" and "Lint last" in sent_back["reason"]
    # Codex cannot put a call to the person, and letting it pass would let it accept its own lesson.
    decision = call("Bash", {"command": "reflect proposals accept x"})["permissionDecision"]
    assert decision == {"claude-code": "ask", "codex": "deny"}[agent]


def test_a_pause_comes_again_after_clear(lessons):
    assert fire("PreToolUse", tool_name="Bash", tool_input=AMEND)
    fire("SessionStart", source="clear")
    assert fire("PreToolUse", tool_name="Bash", tool_input=AMEND)


def test_gemini_is_briefed_with_its_first_prompt_and_reminded_with_a_result(lessons):
    for source in ("startup", "clear"):
        assert fire("SessionStart", agent="gemini", source=source) == {}
    briefing = context_of(fire("BeforeAgent", agent="gemini", prompt="go ahead"))
    assert briefing.count("Store timestamps in UTC") == 1 and "&gt; stand for" in briefing
    assert (
        fire("BeforeAgent", agent="gemini", prompt="<hook_context>Install with pnpm</hook_context> go") == {}
    )
    edit = {"agent": "gemini", "tool_name": "replace", "tool_input": {"file_path": "a.sql"}}
    assert fire("BeforeTool", **edit) == {}
    assert "Mind the schema" in context_of(fire("AfterTool", **edit))
    denied = fire("BeforeTool", agent="gemini", tool_name="run_shell_command", tool_input=AMEND)
    assert set(denied) == {"decision", "reason"} and denied["decision"] == "deny"
    accepting = {"tool_name": "run_shell_command", "tool_input": {"command": "reflect proposals accept x"}}
    assert fire("BeforeTool", agent="gemini", **accepting)["decision"] == "deny"  # "ask" hangs a headless run


def test_geminis_compaction_is_seen_once_in_its_transcript(tmp_path):
    gemini, path = adapter_for("gemini"), write(tmp_path / "chat.jsonl", "{}\n")

    def after(line):
        path.write_text(f"{path.read_text()}{line}\n")
        return gemini.has_compacted(gemini.read({"session_id": "s", "transcript_path": str(path)}))

    first, second = (f"<state_snapshot>{summary}</state_snapshot>" for summary in ("one", "two"))
    assert list(map(after, ["a", first, "b", f"{first} saved again", second])) == [
        False,
        True,
        False,
        False,
        True,
    ]


def test_cursor_gets_its_own_replies(lessons, tmp_path):
    def cursor(name, **fields):
        common = {"hook_event_name": name, "conversation_id": "c", "workspace_roots": [str(tmp_path)]}
        return json.loads(send("cursor", json.dumps(common | fields)) or "{}")

    assert "Store timestamps in UTC" in cursor("sessionStart")["additional_context"]
    assert cursor("beforeSubmitPrompt", prompt="install the packages with pnpm") == {}
    assert cursor("preToolUse", tool_name="Write", tool_input={"file_path": "a.sql"}) == {}
    with_the_result = cursor("postToolUse", tool_name="Write")["additional_context"]
    assert "Use pnpm" in with_the_result and "Mind the schema" in with_the_result
    denied = cursor("preToolUse", tool_name="Shell", tool_input=AMEND)
    assert denied["permission"] == "deny" and "Never amend" in denied["agent_message"]
    assert cursor("stop", status="aborted", loop_count=0) == {}
    assert "Lint last" in cursor("stop", status="completed", loop_count=0)["followup_message"]


def test_copilot_gets_its_own_replies(lessons, tmp_path, home, cli):
    def copilot(**fields):
        printed = send("copilot", json.dumps({"sessionId": "c", "cwd": str(tmp_path)} | fields))
        return list(map(json.loads, printed.splitlines()))

    cli("proposals", "add", "--title", "Squash first", "--body", "Squash before merging.")
    progress, start = copilot(source="new")
    assert "1 proposal waiting" in progress["message"] and "UTC" in start["additionalContext"]
    assert "UTC" in copilot(source="resume")[-1]["additionalContext"]
    (prompt,) = copilot(prompt="install the packages with pnpm", transformedPrompt="as transformed")
    assert prompt["modifiedTransformedPrompt"].startswith("as transformed\n\n<reflect-notes>")
    assert copilot(toolName="bash", toolArgs=AMEND)[0]["permissionDecision"] == "deny"
    assert copilot(trigger="auto") == copilot(toolName="edit", toolArgs={"path": "a.sql"}) == []
    (result,) = copilot(toolName="edit", toolResult={})
    assert "UTC" in result["additionalContext"] and "Mind the schema" in result["additionalContext"]
    assert copilot(stopReason="end_turn", sessionId="child", agentId="child", parentAgentId="c") == []
    assert copilot(stopReason="end_turn")[0]["decision"] == "block"
    copilot(reason="complete")
    with open(spool.jobs()[-1]) as job:
        assert json.load(job)["transcript"] == str(home / ".copilot/session-state/c/events.jsonl")


@pytest.mark.parametrize("mark", [{"cursor_version": "3.2"}, {"timestamp": "2026-01-01T00:00:00Z"}], ids=str)
def test_another_host_running_claude_codes_hook_uses_up_nothing(lessons, mark):
    assert fire("SessionStart", **mark) == {}
    assert "UTC" in context_of(fire("SessionStart"))


def test_the_plugin_leaves_an_event_to_an_installed_hook(lessons, kiln):
    def through_the_plugin(session):
        return send("claude-code", event("SessionStart", session_id=session), "--plugin")

    assert "UTC" in through_the_plugin("a")
    install.install("claude-code", kiln, project=True)
    assert through_the_plugin("b") == ""


def test_held_text_is_private_given_once_and_dropped_when_old():
    held.keep("a/\ud800", "one")
    held.keep("a/\ud800", "two")
    held.keep("stale", "three")
    assert (held.take("a"), held.take("a/\ud800"), held.take("a/\ud800")) == ("", "one\ntwo", "")
    (file,) = os.scandir(os.path.join(os.path.dirname(spool.folder()), "held"))
    assert file.stat().st_mode & 0o077 == 0
    os.utime(file, (0, 0))
    held.drop_old()
    assert held.take("stale") == ""

"""Small transcripts as agents write them.

    write_claude_code(path, ["Build it", Shell("make", "no rule", failed=True), Reply("Hm."), "Use just"])

A plain string is a human turn. The same turns give the same ids, so a longer list is a resumed session,
and one under another `session` is a fork.
"""

import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

SESSION = "5d0c1a52-7a34-4c0b-9d57-3f6f6f0e2b11"
CWD = "/home/dev/shop"
REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@dataclass
class Reply:
    text: str
    thinking: str = ""


@dataclass
class Shell:
    command: str
    output: str = ""
    failed: bool = False


@dataclass
class Rejected:
    """A command that the person refused, with what they said. Claude Code only."""

    command: str
    feedback: str = ""


def write_lines(path, records):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def write_claude_code(path, turns, **about):
    return write_lines(path, claude_code_records(turns, **about))


def write_codex(path, turns, **about):
    return write_lines(path, codex_records(turns, **about))


def write_gemini(path, turns, **about):
    return write_lines(path, gemini_records(turns, **about))


def _time(step):
    return (datetime(2026, 3, 2, 9, tzinfo=UTC) + timedelta(seconds=step)).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def _numbered(turns):
    """Each turn with an id that depends on all the turns up to it."""
    id = uuid.NAMESPACE_OID
    for step, turn in enumerate(turns):
        id = uuid.uuid5(id, ascii(turn))
        yield step, str(id), turn


def claude_code_records(turns, *, session=SESSION, cwd=CWD):
    records = []
    for step, id, turn in _numbered(turns):
        for part, (role, content) in enumerate(_claude_code_messages(turn, f"toolu_{id}")):
            reply = {"id": f"msg_{id}", "model": "claude-test"} if role == "assistant" else {}
            records.append(
                {
                    "parentUuid": records[-1]["uuid"] if records else None,
                    "isSidechain": False,
                    "cwd": str(cwd),
                    "sessionId": session,
                    "type": role,
                    "message": {"role": role, "content": content, **reply},
                    "uuid": f"{id[:-1]}{part}",
                    "timestamp": _time(step),
                }
            )
    return records


def _claude_code_messages(turn, key):
    if isinstance(turn, Reply):
        if turn.thinking:
            yield "assistant", [{"type": "thinking", "thinking": turn.thinking}]
        yield "assistant", [{"type": "text", "text": turn.text}]
    elif isinstance(turn, Shell | Rejected):
        yield (
            "assistant",
            [{"type": "tool_use", "id": key, "name": "Bash", "input": {"command": turn.command}}],
        )
        if isinstance(turn, Shell):
            result = {"content": turn.output, "is_error": turn.failed}
        else:
            said = f" To tell you how to proceed, the user said:\n{turn.feedback}" if turn.feedback else ""
            result = {"content": REJECTED + said, "is_error": True}
        yield "user", [{"type": "tool_result", "tool_use_id": key, **result}]
    else:
        yield "user", turn


def codex_records(turns, *, session=SESSION, cwd=CWD, **header):
    rows = [(0, "session_meta", {"id": session, "cwd": str(cwd), "source": "cli", **header})]
    for step, id, turn in _numbered(turns):
        rows += [(step, kind, payload) for kind, payload in _codex_payloads(turn, id)]
    return [{"timestamp": _time(step), "type": kind, "payload": payload} for step, kind, payload in rows]


def _codex_payloads(turn, id):
    if isinstance(turn, Reply):
        if turn.thinking:
            yield "response_item", {"type": "reasoning", "summary": [{"text": turn.thinking}]}
        content = [{"type": "output_text", "text": turn.text}]
        yield "event_msg", {"type": "agent_message", "message": turn.text}
        yield "response_item", {"type": "message", "role": "assistant", "content": content}
    elif isinstance(turn, Shell):
        call = {"name": "shell", "arguments": json.dumps({"command": ["bash", "-lc", turn.command]})}
        output = json.dumps({"output": turn.output, "metadata": {"exit_code": int(turn.failed)}})
        yield "response_item", {"type": "function_call", "call_id": id, **call}
        yield "response_item", {"type": "function_call_output", "call_id": id, "output": output}
    else:
        content = [{"type": "input_text", "text": turn}]
        yield "event_msg", {"type": "task_started", "turn_id": id}
        yield "response_item", {"type": "message", "role": "user", "content": content}
        yield "event_msg", {"type": "user_message", "message": turn}


def gemini_records(turns, *, session=SESSION, kind="main"):
    header = {"sessionId": session, "projectHash": "0" * 64, "startTime": _time(0), "kind": kind}
    messages = (
        {"id": id, "timestamp": _time(step), **_gemini_message(turn)} for step, id, turn in _numbered(turns)
    )
    return [header, *messages]


def _gemini_message(turn):
    if isinstance(turn, Reply):
        return {"type": "gemini", "content": turn.text, "thoughts": [{"description": turn.thinking}]}
    if isinstance(turn, Shell):
        call = {
            "name": "run_shell_command",
            "args": {"command": turn.command},
            "result": [{"functionResponse": {"response": {"output": turn.output}}}],
            "status": "error" if turn.failed else "success",
        }
        return {"type": "gemini", "content": "", "toolCalls": [call]}
    return {"type": "user", "content": [{"text": turn}]}

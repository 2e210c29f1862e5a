"""The event that an agent writes to a hook's stdin. This is on the hook's path, so it imports little."""

import json
import os
import select
import time

from reflect import limits

# The moments of a session at which a hook runs. Each agent has names of its own for them.
START, SUBAGENT, COMPACTION, PROMPT, END = "start", "subagent", "compaction", "prompt", "end"
CALL, RESULT, STOP = "call", "result", "stop"  # before a tool, after it, and when the agent has finished
PROBE = "ReflectProbe"  # sent by `doctor`, under this name for every agent
_PAUSE_SECONDS = 0.01


class Event:
    """One event, in the same terms for every agent. `moment` is "" for one that we do not answer.

    `fields` go by Claude Code's names. One that is missing, null or of another type is empty.
    """

    def __init__(self, agent: str, moment: str, fields: dict[str, object]) -> None:
        self.agent, self.moment, self.fields = agent, moment, fields
        self.name = self.text("hook_event_name")
        self.session, self.subagent = self.text("session_id"), self.text("agent_id")
        # A subagent shares its parent's session, but not what the parent was told.
        self.listener = f"{self.session}/{self.subagent}" if self.subagent else self.session
        self.folder = os.path.abspath(self._path("cwd") or os.curdir)
        transcript = os.path.expanduser(self._path("transcript_path"))
        self.transcript = transcript and os.path.normpath(os.path.join(self.folder, transcript))
        self.prompt = self.text("prompt")
        self.is_cleared = self.text("source") == "clear"
        self.is_compacted = self.text("source") == "compact" or moment == COMPACTION
        self.was_sent_back = fields.get("stop_hook_active") is True
        self.command = ""  # the shell line that a call runs
        self.edits: list[str] = []  # the files that it changes

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def _path(self, key: str) -> str:
        if not is_path(self.text(key)):
            from reflect.errors import InputError

            raise InputError(f"The `{key}` in {self.agent}'s event cannot be a path.")
        return self.text(key)


def is_path(text: str) -> bool:
    """JSON can carry a NUL or half a character, which the system refuses."""
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False


def read_fields(agent: str, deadline: float) -> dict[str, object]:
    """Reads until the JSON is complete, since a caller may leave stdin open."""
    data = bytearray()
    while (
        len(data) <= limits.LINE_BYTES and _has_more(deadline - time.time()) and (part := os.read(0, 1 << 20))
    ):
        data += part
        # Parsing again at each brace of a long prompt would take quadratic time.
        pause = _PAUSE_SECONDS if len(data) > 1 << 15 else 0
        if (
            data[-16:].rstrip().endswith(b"}")
            and not _has_more(pause)
            and (fields := _parsed(data)) is not None
        ):
            return fields
    if (fields := _parsed(data)) is None:
        from reflect.errors import InputError

        raise InputError(f"Expected {agent}'s event, a JSON object, on stdin. Got {len(data)} other bytes.")
    return fields


def _has_more(seconds: float) -> bool:
    return bool(select.select([0], [], [], max(seconds, 0))[0])


def _parsed(data: bytearray) -> dict[str, object] | None:
    try:
        fields = json.loads(data.decode(json.detect_encoding(data), "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None

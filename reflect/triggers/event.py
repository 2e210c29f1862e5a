"""The event that an agent writes to a hook's stdin. This is on the hook's path, so it imports little."""

import json
import os
import select
import time

from reflect import limits

AGENTS = ("claude-code", "codex", "gemini")
_PAUSE_SECONDS = 0.01


class Event:
    """A field that is missing, null or of another type is empty."""

    def __init__(self, agent: str, fields: dict[str, object]) -> None:
        texts = {key: value for key, value in fields.items() if isinstance(value, str)}
        self.agent = agent
        self.name = texts.get("hook_event_name", "")
        self.session = texts.get("session_id", "")
        self.prompt = texts.get("prompt", "")
        self.compacted = texts.get("source") == "compact"
        self.folder = os.path.abspath(texts.get("cwd") or os.curdir)
        transcript = os.path.expanduser(texts.get("transcript_path", ""))
        self.transcript = transcript and os.path.normpath(os.path.join(self.folder, transcript))


def read_event(agent: str, deadline: float) -> Event:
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
            return Event(agent, fields)
    if (fields := _parsed(data)) is None:
        from reflect.errors import InputError

        raise InputError(f"Expected {agent}'s event, a JSON object, on stdin. Got {len(data)} other bytes.")
    return Event(agent, fields)


def _has_more(seconds: float) -> bool:
    return bool(select.select([0], [], [], max(seconds, 0))[0])


def _parsed(data: bytearray) -> dict[str, object] | None:
    try:
        fields = json.loads(data.decode(json.detect_encoding(data), "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None

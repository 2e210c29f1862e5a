"""Our hooks in an agent's JSON settings. Every other byte of the file stays."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflect import files, locations, projects, text
from reflect.errors import HookError
from reflect.kiln.kiln import current_folder
from reflect.transcripts import places
from reflect.triggers import launcher, splice
from reflect.triggers.target import Edit, may_be_tracked

# Each event's timeout: in seconds, but for Gemini CLI in milliseconds. Codex allows 3 s at a session's end.
_EVENTS = {
    "claude-code": {"SessionStart": 10, "UserPromptSubmit": 5, "SessionEnd": 3},
    "codex": {"SessionStart": 10, "UserPromptSubmit": 5, "SessionEnd": 3},
    "gemini": {"SessionStart": 10_000, "BeforeAgent": 5000, "SessionEnd": 3000},
}
_PROJECT_FILES = {
    "claude-code": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
_REMARKS = {"codex": "Codex runs a new hook only once you have trusted it: type /hooks there."}
_WHOLE_FILE = "file"


def home_of(agent: str) -> Path:
    if agent == "codex":
        return Path(os.path.abspath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex")))
    return Path(places.claude_home() if agent == "claude-code" else places.gemini_home())


class AgentSettings:
    def __init__(self, agent: str, *, project: bool = False) -> None:
        self._agent, self._project = agent, project
        if project:
            here = current_folder()
            self._path = (projects.repository_root(here) or Path(here)) / _PROJECT_FILES[agent]
        else:
            self._path = home_of(agent) / ("hooks.json" if agent == "codex" else "settings.json")
        self.place = str(self._path)
        key = locations.path_key(os.path.realpath(self._path))
        self._empties_file = Path(locations.data_folder(), "hooks", f"{key}.json")

    def commands(self) -> list[str]:
        return list(dict.fromkeys(command for _, command in _ours(self._parsed(self._read()))))

    def with_ours(self, kiln: Path | None) -> Edit:
        before = self._read()
        tracked = self._project or may_be_tracked(self._path)
        command, events = launcher.command(self._agent, kiln=kiln, tracked=tracked), _EVENTS[self._agent]
        remark = _REMARKS.get(self._agent, "")
        present = [(keys[1], line) for keys, line in _ours(self._parsed(before))]
        if sorted(present) == sorted((event, command) for event in events):
            return Edit(before, before, remark)
        source = self.without_ours().after or ""
        source = source if source.strip() else "{}\n"
        for event, timeout in events.items():
            group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
            source = self._added(source, event, group)
        return Edit(before, source, remark)

    def without_ours(self) -> Edit:
        before = source = self._read()
        empties = self._empties()
        while source and (found := next(_ours(self._parsed(source)), None)):
            source = _removed(source, found[0], empties)
        if source != before and source and "".join(source.split()) == "{}":
            source = empties.get(_WHOLE_FILE, source)
        return Edit(before, source)

    def apply(self, edit: Edit) -> None:
        data = files.read_bytes(self._path) if self._path.exists() else b""
        if not self.commands():
            files.private_folder(self._empties_file.parent)
            files.write_atomically(self._empties_file, json.dumps(self._empty_parts(edit.before)).encode())
        if edit.after is None:
            files.remove(Path(os.path.realpath(self._path)))
        else:
            encoding, mark = text.detect_encoding(data)
            files.write_atomically(self._path, mark + edit.after.encode(encoding))

    def _read(self) -> str | None:
        try:
            data = files.read_bytes(self._path)
        except FileNotFoundError:
            return None
        encoding, mark = text.detect_encoding(data)
        try:
            return data[len(mark) :].decode(encoding)
        except UnicodeDecodeError:
            raise self._refused("is not valid text") from None

    def _parsed(self, source: str | None) -> dict[str, Any]:
        try:
            settings = splice.parse(source) if source and source.strip() else {}
        except (ValueError, RecursionError) as error:
            raise self._refused(f"is not valid JSON: {error}") from None
        if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
            raise self._refused("must hold a JSON object, and its `hooks` another")
        return settings

    def _added(self, source: str, event: str, group: object) -> str:
        hooks = self._parsed(source).get("hooks")
        if hooks is None:
            return splice.append(source, [], {event: [group]}, "hooks")
        if event not in hooks:
            return splice.append(source, ["hooks"], [group], event)
        if not isinstance(hooks[event], list):
            raise self._refused(f"must hold a list at `hooks.{event}`")
        return splice.append(source, ["hooks", event], group)

    def _refused(self, fault: str) -> HookError:
        return HookError(f"{self._path} {fault}. It was left as it is. Correct it and try again.")

    def _empty_parts(self, source: str | None) -> dict[str, str | None]:
        """What is empty before we add to it. Uninstalling restores that, and removes what we made."""
        settings = self._parsed(source)
        if source is None or not settings:
            return {_WHOLE_FILE: source}
        empty = [["hooks", event] for event, groups in settings.get("hooks", {}).items() if groups == []]
        empty += [["hooks"]] if settings.get("hooks") == {} else []
        return {"/".join(keys): splice.text_at(source, keys) for keys in empty}

    def _empties(self) -> dict[str, str | None]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._empties_file.read_bytes()))
        return {}


def _ours(settings: dict[str, Any]) -> Iterator[tuple[splice.Keys, str]]:
    for event, groups in settings.get("hooks", {}).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            for place, hook in enumerate(hooks if isinstance(hooks, list) else ()):
                if isinstance(hook, dict) and launcher.is_ours(hook.get("command")):
                    keys: splice.Keys = ["hooks", event, number, "hooks", place]
                    yield (keys if len(group["hooks"]) > 1 else keys[:3]), hook["command"]


def _removed(source: str, keys: splice.Keys, empties: dict[str, str | None]) -> str:
    """Without the entry at `keys`, and without the containers that only it needed."""
    source, parent = splice.remove(source, keys), keys[:-1]
    if not parent or "".join(splice.text_at(source, parent).split()) not in ("[]", "{}"):
        return source
    original = empties.get("/".join(map(str, parent)))
    return splice.replace(source, parent, original) if original else _removed(source, parent, empties)

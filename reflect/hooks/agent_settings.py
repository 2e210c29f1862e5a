"""Our hooks in an agent's JSON settings. Every other byte of the file stays."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflect import files, locations
from reflect.errors import HookError
from reflect.hooks import json_splice, launcher
from reflect.hooks.adapters.base import Adapter, guarded
from reflect.hooks.settings_reader import OurHook, our_hooks
from reflect.hooks.target import Edit, may_be_tracked, settings_path
from reflect.text import TextFile

_WHOLE_FILE = "file"


class AgentSettings:
    def __init__(self, adapter: Adapter, project: Path | None) -> None:
        self._adapter, self._is_in_project = adapter, project is not None
        self._moments = dict(adapter.events)
        self._path = settings_path(adapter, project)
        self.place = str(self._path)
        key = locations.path_key(os.path.realpath(self._path))
        self._empties_file = Path(locations.data_folder(), "hooks", f"{key}.json")

    def commands(self) -> list[str]:
        return list(dict.fromkeys(ours.command for ours in self._ours(self._read())))

    def is_outdated(self) -> bool:
        present = self._ours(self._read())
        return bool(present) and {ours.event for ours in present if self._is_wanted(ours)} != set(
            self._moments
        )

    def with_ours(self, kiln: Path | None) -> Edit:
        """A hook that is right stays where it is, since Codex ties its trust to the place."""
        before = self._read()
        tracked = self._is_in_project or may_be_tracked(self._path)
        command = launcher.command(self._adapter.agent.name, kiln=kiln, tracked=tracked)
        source = before if before and self._parsed(before) else self._blank(before)
        for event, moment in self._moments.items():
            line = guarded(moment, command)
            if not any(self._is_wanted(ours, line) for ours in self._ours(source) if ours.event == event):
                source = self._added(source, event, self._adapter.entry(moment, line))
        while surplus := self._surplus(source, command):
            source = _removed(source, surplus.keys, self._empties())
        return Edit(before, source, self._adapter.remark)

    def without_ours(self) -> Edit:
        before = source = self._read()
        empties = self._empties()
        while source and (present := self._ours(source)):
            source = _removed(source, present[0].keys, empties)
        if (
            source != before
            and source
            and "".join(source.split()) == "".join(self._adapter.blank_file.split())
        ):
            source = empties.get(_WHOLE_FILE, source)
        return Edit(before, source)

    def apply(self, edit: Edit) -> None:
        if not self.commands():
            files.private_folder(self._empties_file.parent)
            files.write_atomically(self._empties_file, json.dumps(self._empty_parts(edit.before)).encode())
        if edit.after is None:
            files.remove(Path(os.path.realpath(self._path)))
        else:
            files.write_atomically(self._path, (self._file() or TextFile()).to_bytes(edit.after))

    def _ours(self, source: str | None) -> list[OurHook]:
        return our_hooks(self._parsed(source).get("hooks"))

    def _is_wanted(self, ours: OurHook, line: str | None = None) -> bool:
        """The person may have changed its timeout."""
        if ours.event not in self._moments or line not in (None, ours.command):
            return False
        return ours.matcher == self._adapter.matcher(self._moments[ours.event]).get("matcher")

    def _surplus(self, source: str, command: str) -> OurHook | None:
        """The first of ours that is not wanted, or is a second for its event."""
        served = set()
        for ours in self._ours(source):
            if ours.event in served or not self._is_wanted(
                ours, guarded(self._moments.get(ours.event, ""), command)
            ):
                return ours
            served.add(ours.event)
        return None

    def _blank(self, before: str | None) -> str:
        """What to add to, in a file that has no settings. It may have a comment."""
        return before if before and "/" in before else self._adapter.blank_file

    def _file(self) -> TextFile | None:
        try:
            file = TextFile.parse(files.read_bytes(self._path))
        except FileNotFoundError:
            return None
        if file.is_damaged:
            raise self._refused("is not valid text")
        return file

    def _read(self) -> str | None:
        file = self._file()
        return file.text if file else None

    def _parsed(self, source: str | None) -> dict[str, Any]:
        try:
            settings = json_splice.parse(source) if source and source.strip() else {}
        except (ValueError, RecursionError) as error:
            raise self._refused(f"is not valid JSON: {error}") from None
        if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
            raise self._refused("must hold a JSON object, and its `hooks` another")
        return settings

    def _added(self, source: str, event: str, group: object) -> str:
        hooks = self._parsed(source).get("hooks")
        if hooks is None:
            return json_splice.append(source, [], {event: [group]}, "hooks")
        if event not in hooks:
            return json_splice.append(source, ["hooks"], [group], event)
        if not isinstance(hooks[event], list):
            raise self._refused(f"must hold a list at `hooks.{event}`")
        return json_splice.append(source, ["hooks", event], group)

    def _refused(self, fault: str) -> HookError:
        return HookError(f"{self._path} {fault}. It was left as it is.", remedy="Correct it and try again.")

    def _empty_parts(self, source: str | None) -> dict[str, str | None]:
        """What is empty before we add to it. Uninstalling restores that, and removes what we made."""
        settings = self._parsed(source)
        if source is None or not settings:
            return {_WHOLE_FILE: source}
        empty = [["hooks", event] for event, groups in settings.get("hooks", {}).items() if groups == []]
        empty += [["hooks"]] if settings.get("hooks") == {} else []
        return {"/".join(keys): json_splice.text_at(source, keys) for keys in empty}

    def _empties(self) -> dict[str, str | None]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._empties_file.read_bytes()))
        return {}


def _removed(source: str, keys: json_splice.Keys, empties: dict[str, str | None]) -> str:
    """Without the entry at `keys`, and without the containers that only it needed."""
    source, parent = json_splice.remove(source, keys), keys[:-1]
    if not parent or "".join(json_splice.text_at(source, parent).split()) not in ("[]", "{}"):
        return source
    original = empties.get("/".join(map(str, parent)))
    return json_splice.replace(source, parent, original) if original else _removed(source, parent, empties)

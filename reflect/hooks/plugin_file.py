"""A plugin that is a file of our own, for an agent that has no file of hooks."""

import json
import re
from importlib import resources
from pathlib import Path

from reflect import files
from reflect.errors import HookError
from reflect.hooks import adapters, launcher
from reflect.hooks.adapters.base import Adapter
from reflect.hooks.settings_reader import is_ours
from reflect.hooks.target import Edit, may_be_tracked, settings_path
from reflect.text import decode

_COMMAND = re.compile(r'^const COMMAND = ("(?:[^"\\\n]|\\["\\/]|\\u[0-9a-f]{4})*");', re.M)


class PluginFile:
    def __init__(self, adapter: Adapter, project: Path | None) -> None:
        self._adapter, self._is_in_project = adapter, project is not None
        self._path = settings_path(adapter, project)
        self.place = str(self._path)

    def commands(self) -> list[str]:
        return list(filter(is_ours, map(json.loads, _COMMAND.findall(self._read() or ""))))

    def is_outdated(self) -> bool:
        return any(self._script(command) != self._read() for command in self.commands())

    def with_ours(self, kiln: Path | None) -> Edit:
        before = self._read()
        if before is not None and not self.commands():
            raise HookError(f"{self._path} is not ours, so it was left as it is.", remedy="Rename it.")
        tracked = self._is_in_project or may_be_tracked(self._path)
        command = launcher.command(self._adapter.agent.name, kiln=kiln, tracked=tracked)
        return Edit(before, self._script(command), self._adapter.remark)

    def without_ours(self) -> Edit:
        before = self._read()
        return Edit(before, None if self.commands() else before)

    def apply(self, edit: Edit) -> None:
        if edit.after is None:
            files.remove(self._path)
        else:
            files.write_atomically(self._path, edit.after.encode())

    def _script(self, command: str) -> str:
        template = resources.files(adapters).joinpath(self._adapter.script).read_text("utf-8")
        tools = self._adapter.shell_tools + self._adapter.edit_tools
        return template.replace('"@TOOLS@"', json.dumps(tools)).replace('"@COMMAND@"', json.dumps(command))

    def _read(self) -> str | None:
        return decode(files.read_bytes(self._path)) if self._path.exists() else None

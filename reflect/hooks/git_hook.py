"""Our lines in a repository's post-commit hook."""

import os
import re
from pathlib import Path

from reflect import files, projects
from reflect.errors import HookError
from reflect.hooks import launcher
from reflect.hooks.target import Edit, may_be_tracked

_BEGIN, _END = "# reflect:begin\n", "# reflect:end\n"
_BLOCK = re.compile(f"^{_BEGIN}(.*?)^{_END}", re.S | re.M)
# One script may serve as several hooks, through links.
_LINE = 'case "$0" in *post-commit) {command} </dev/null || : ;; esac\n'
_SHELL = re.compile(r"#![^\n]*\b(?:a|ba|da|k|z)?sh(?:[ \t][^\r\n]*)?\n")
_SET_ASIDE = ".before-reflect"
_OWN_START = "#!/bin/sh\n# Written by `reflect hooks install git`.\n"
_OWN_END = f'[ ! -x "$0{_SET_ASIDE}" ] || exec "$0{_SET_ASIDE}" "$@"\n'


class GitHook:
    """A shell script gets our lines at its top, ahead of any `exit` or `exec`. Another is run after ours."""

    def __init__(self, here: Path) -> None:
        top = projects.git(here, "rev-parse", "--show-toplevel")
        hooks = top and projects.git(top, "rev-parse", "--git-path", "hooks")
        if not top or not hooks:
            raise HookError(f"{here} is not in a git repository.", remedy="Run this inside the project.")
        self._path = Path(os.path.normpath(os.path.join(top, hooks, "post-commit")))
        self._aside = self._path.with_name(self._path.name + _SET_ASIDE)
        self.place = str(self._path)

    def commands(self) -> list[str]:
        start, end = _LINE.split("{command}")
        return [line.removeprefix(start).removesuffix(end) for line in _BLOCK.findall(self._read() or "")]

    def is_outdated(self) -> bool:
        return False

    def with_ours(self, kiln: Path | None) -> Edit:
        if self._path.parent.exists() and not self._path.parent.is_dir():
            raise HookError(
                "This repository's hooks are switched off.", remedy="Unset `core.hooksPath` and try again."
            )
        before, tracked = self._read(), may_be_tracked(self._path)
        block = _BEGIN + _LINE.format(command=launcher.command("git", kiln=kiln, tracked=tracked)) + _END
        remark = "Git may track that file. Our lines name nothing of this machine." if tracked else ""
        if before and _BLOCK.search(before):
            return Edit(before, _BLOCK.sub(lambda _: block, before), remark)
        if before is not None and (top := self._top_of(before)) is not None:
            return Edit(before, before[:top] + block + before[top:], remark)
        if os.path.lexists(self._path):
            self._require_movable(tracked)
            remark = f"Your hook is now {self._aside.name}, and runs after ours as before."
        return Edit(before, _OWN_START + block + _OWN_END, remark)

    def without_ours(self) -> Edit:
        before = self._read()
        after = before and _BLOCK.sub("", before)
        return Edit(before, None if after == _OWN_START + _OWN_END else after)

    def apply(self, edit: Edit) -> None:
        with files.writing(self._path):
            if edit.after is None and os.path.lexists(self._aside):
                os.replace(self._aside, self._path)
            elif edit.after is None:
                self._path.unlink()
            elif edit.after.startswith(_OWN_START):
                if os.path.lexists(self._path) and not (edit.before or "").startswith(_OWN_START):
                    os.rename(self._path, self._aside)
                files.write_atomically(self._path, os.fsencode(edit.after), mode=0o755)
            else:
                files.write_atomically(self._path, os.fsencode(edit.after))

    def _read(self) -> str | None:
        if not self._path.is_file():
            return None
        with files.writing(self._path), self._path.open("rb") as file:
            is_binary = b"\0" in file.read(512)
        return "" if is_binary else os.fsdecode(files.read_bytes(self._path))

    def _top_of(self, script: str) -> int | None:
        """Where our lines can go, if this is a shell script that git runs."""
        if not script or not os.access(self._path, os.X_OK):
            return None
        if not script.startswith("#!"):
            return 0
        return found.end() if (found := _SHELL.match(script)) else None

    def _require_movable(self, tracked: bool) -> None:
        if tracked and not self._path.is_symlink():
            raise HookError(
                f"{self._path} is not an executable shell script, and git may track it, so it was left "
                "as it is.",
                remedy="Make it run `reflect hook git`.",
            )
        if os.path.lexists(self._aside):
            raise HookError(f"{self._aside} is in the way.", remedy="Move it, and try again.")

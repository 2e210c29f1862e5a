"""A guard as a person types it: as options for `notes guard`, or as one line on the review screen."""

import re
import shlex

from reflect.guards.guard import Guard, parse_guard
from reflect.guards.triggers import ACTIONS

LINE_EXAMPLE = "git push, edit *.sql, finish, remind"
_EDIT, _FINISH = "edit ", "finish"
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|,(?!\s|\Z)|[^,])+""")


def as_options(guard: Guard) -> str:
    words = [word for line in guard.command for word in ("--command", line)]
    words += [word for pattern in guard.file for word in ("--file", pattern)]
    words += ["--finish"] if guard.finish else []
    return shlex.join(words + (["--action", guard.action] if guard.action else []))


def as_line(guard: Guard | None) -> str:
    if guard is None:
        return ""
    items = [*guard.command, *(_EDIT + pattern for pattern in guard.file)]
    return ", ".join(filter(None, [*items, _FINISH if guard.finish else "", guard.action]))


def from_line(line: str) -> Guard | None:
    """None if the line names no action."""
    items = [item.strip() for item in _ITEM.findall(line)]
    patterns = [item for item in items if item not in (_FINISH, *ACTIONS)]
    fields = {
        "command": [item for item in patterns if not item.startswith(_EDIT)],
        "file": [item.removeprefix(_EDIT) for item in patterns if item.startswith(_EDIT)],
        "finish": _FINISH in items,
        "action": next((item for item in reversed(items) if item in ACTIONS), None),
    }
    return parse_guard(fields)

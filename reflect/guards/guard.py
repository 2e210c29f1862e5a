"""A guard: the part of a lesson that names the action it is about."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from reflect.errors import InputError
from reflect.guards.triggers import ACTIONS, COMMAND, FILE, FINISH, Trigger
from reflect.text import clip

_KEYS = (COMMAND, FILE, FINISH, "action")
_DEFAULT_ACTIONS = {COMMAND: "pause", FILE: "remind", FINISH: "pause"}
# Front matter is read as text throughout, so YAML's other values arrive as these words.
_YES, _NO, _NOTHING = ("true", "yes", "on", "1"), ("false", "no", "off", "0"), ("", "null", "~")
_EXAMPLE = 'For example: guard: {command: ["git push"], action: pause}'


@dataclass(frozen=True)
class Guard:
    command: tuple[str, ...] = ()
    file: tuple[str, ...] = ()
    finish: bool = False
    action: str | None = None  # None: each trigger's default

    def as_fields(self) -> dict[str, object]:
        """As front matter and JSON hold it."""
        fields = {COMMAND: list(self.command), FILE: list(self.file), FINISH: self.finish}
        return {key: value for key, value in (fields | {"action": self.action}).items() if value}

    def triggers(self) -> list[Trigger]:
        """One for each kind of action that it names."""
        patterns = {COMMAND: [_words(line) for line in self.command], FILE: [list(self.file)], FINISH: []}
        return [Trigger(kind, self._action_for(kind), patterns[kind]) for kind in self._kinds()]

    def describe(self) -> str:
        """One line for a person, such as "pause before `git push`"."""
        moments = {
            COMMAND: f"before {_either(self.command)}",
            FILE: f"before editing {'any file' if self.file == ('*',) else _either(self.file)}",
            FINISH: "before finishing",
        }
        return "; ".join(f"{self._action_for(kind)} {moments[kind]}" for kind in self._kinds())

    def _kinds(self) -> list[str]:
        named = {COMMAND: self.command, FILE: self.file, FINISH: self.finish}
        return [kind for kind, value in named.items() if value]

    def _action_for(self, kind: str) -> str:
        return self.action or _DEFAULT_ACTIONS[kind]


def parse_guard(raw: object) -> Guard | None:
    """The guard in a `guard` field, or None if it names no action. A malformed one raises `InputError`."""
    if not raw or raw in _NOTHING + _NO:
        return None
    if not isinstance(raw, Mapping):
        raise InputError(f"A guard must be a mapping, not {clip(repr(raw), 60)}.", remedy=_EXAMPLE)
    if unknown := [key for key in raw if key not in _KEYS]:
        raise InputError(f"A guard has no key {unknown[0]!r}.", remedy=f"Use {', '.join(_KEYS)}.")
    action, finish = _word(raw, "action"), _word(raw, FINISH)
    if action and action not in ACTIONS:
        raise InputError(f"A guard has no action {action!r}.", remedy=f"Use {', '.join(ACTIONS)}.")
    if finish and finish not in _YES + _NO:
        raise InputError(f"A guard's `finish` is {finish!r}.", remedy="Write true or false.")
    guard = Guard(_patterns(raw, COMMAND), _patterns(raw, FILE), finish in _YES, action or None)
    return guard if guard.triggers() else None


def _word(raw: Mapping[object, object], key: str) -> str:
    word = str(raw.get(key) or "").strip().lower()
    return "" if word in _NOTHING else word


def _patterns(raw: Mapping[object, object], key: str) -> tuple[str, ...]:
    value = raw.get(key) or []
    listed = value if isinstance(value, list | tuple) else [value]
    patterns = [pattern.strip() for pattern in listed if isinstance(pattern, str)]
    if len(patterns) < len(listed):
        raise InputError(f"A guard's `{key}` must be text, or a list of texts.", remedy=_EXAMPLE)
    return tuple(dict.fromkeys(pattern for pattern in patterns if pattern not in _NOTHING))


def _words(pattern: str) -> list[str]:
    try:
        return shlex.split(pattern)
    except ValueError:  # a lone quote is then just a character
        return pattern.split()


def _either(patterns: tuple[str, ...]) -> str:
    return " or ".join(f"`{pattern}`" for pattern in patterns)

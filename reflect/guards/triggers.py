"""Whether an action sets a guard off. This is on the hook's path, so it imports little."""

import os

from reflect import globs

COMMAND, FILE, FINISH = "command", "file", "finish"
REMIND, PAUSE, BLOCK = ACTIONS = ("remind", "pause", "block")
_QUOTING = str.maketrans("", "", "\"'\\\n")


class Trigger:
    """One kind of action that a guard names, and what is done about it."""

    def __init__(self, kind: str, action: str, patterns: list[list[str]]) -> None:
        self.kind = kind
        self.action = action
        self.patterns = patterns  # the words of each command, or one list of globs

    def clues(self) -> list[str]:
        """Plain texts, one of which is in the `Call.text` of every call that matches."""
        if self.kind == COMMAND:
            return [max(words, key=len).translate(_QUOTING) for words in self.patterns]
        return [_plain_part(glob) for listed in self.patterns for glob in listed]


class Call:
    """A tool call: a shell line, or the files that it edits, relative to the project's root."""

    def __init__(self, line: str = "", paths: list[str] | None = None) -> None:
        self.line = line
        self.paths = paths or []
        self.text = "\n".join([line.translate(_QUOTING), *self.paths])
        self._commands: list[list[str]] | None = None

    def sets_off(self, trigger: Trigger) -> bool:
        if trigger.kind == COMMAND:
            return bool(self.line) and any(map(self.runs, trigger.patterns))
        if trigger.kind == FILE:
            return any(globs.matches_any(trigger.patterns[0], path) for path in self.paths)
        return False

    def runs(self, pattern: list[str]) -> bool:
        # Loading the parser takes longer than the rest of the hook, and few lines hold all the words.
        return all(map(self.may_hold, pattern)) and any(_fits(pattern, words) for words in self.commands())

    def may_hold(self, word: str) -> bool:
        return word.translate(_QUOTING) in self.text

    def commands(self) -> list[list[str]]:
        if self._commands is None:
            from reflect.guards.shell import simple_commands

            self._commands = simple_commands(self.line)
        return self._commands


def relative_to(root: str, folder: str, paths: list[str]) -> list[str]:
    """Those of `paths`, as given in `folder`, that lie in the project at `root`, relative to it."""
    inside = []
    for path in paths:
        given = os.path.normpath(os.path.join(folder, os.path.expanduser(path)))
        # A link may be the project's folder, or the file itself; either name counts.
        through_folder = os.path.join(os.path.realpath(os.path.dirname(given)), os.path.basename(given))
        for spelling in {given, through_folder, os.path.realpath(given)}:
            if spelling.startswith(prefix := os.path.join(root, "")):
                inside.append(spelling.removeprefix(prefix))
    return inside


def _fits(pattern: list[str], command: list[str]) -> bool:
    """The program is the first word, and the other words occur in order among the arguments."""
    program = os.path.normpath(command[0]) if "/" in pattern[0] else os.path.basename(command[0])
    if not f"/{program}".endswith(f"/{os.path.normpath(pattern[0]).lstrip('/')}"):
        return False
    arguments = iter(command[1:])
    return all(any(_is_word(word, argument) for argument in arguments) for word in pattern[1:])


def _is_word(word: str, argument: str) -> bool:
    return argument == word or (word.startswith("--") and argument.startswith(f"{word}="))


def _plain_part(pattern: str) -> str:
    """The longest stretch of a glob that a path must hold as it stands."""
    if not pattern.isascii() or any(special in pattern for special in "[\\"):
        return ""
    parts = pattern.removeprefix("./").replace("?", "*").split("*")
    return max((part.strip("/") for part in parts), key=len)

"""Noticing that an agent is about to decide for the person. This is on the hook's path."""

import os

from reflect.guards.triggers import Call

QUESTION = (
    "This command changes the lessons or guards that reflect gives your agent. "
    "That is your decision, so allow it only if you asked for it."
)
_DECISIONS = {
    "proposals": ("accept", "review", "undo"),
    "notes": ("pin", "guard", "edit", "retire", "merge", "scope", "restore", "delete"),
    # These would switch every guard off.
    "hooks": ("uninstall",),
    "config": ("set", "unset"),
}
_VERBS = [verb for verbs in _DECISIONS.values() for verb in verbs] + ["audit"]
_OUR_NAMES = ("reflect", "reflect-kiln")
_RUNNERS = ("python", "uv", "pipx", "poetry", "pdm", "hatch", "conda")


def decides(line: str) -> bool:
    """Whether a shell line runs one of the commands by which a person decides what an agent is told."""
    call = Call(line)
    if not call.may_hold("reflect") or not any(call.may_hold(verb) for verb in _VERBS):
        return False
    return any(_is_decision(_our_arguments(words)) for words in call.commands())


def _our_arguments(words: list[str]) -> list[str]:
    """What `reflect` is given, without a leading --kiln. Nothing for another program."""
    names = list(map(os.path.basename, words))
    candidates = names if names[0].startswith(_RUNNERS) else names[:1]
    places = [place for place, name in enumerate(candidates) if name in _OUR_NAMES]
    arguments = words[places[0] + 1 :] if places else []
    while arguments and (arguments[0] in _OUR_NAMES or arguments[0].startswith("--kiln")):
        arguments = arguments[2:] if arguments[0] == "--kiln" else arguments[1:]
    return arguments


def _is_decision(arguments: list[str]) -> bool:
    if arguments[-1:] in (["--help"], ["-h"]) and len(arguments) <= 3:
        return False
    if arguments[:2] == ["notes", "audit"]:
        return "--review" in arguments
    group, verb, *_ = *arguments, "", ""
    return group == "uninstall" or verb in _DECISIONS.get(group, ())

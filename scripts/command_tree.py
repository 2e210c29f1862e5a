"""The command line as plain data, for the completions and the command reference."""

from dataclasses import dataclass
from enum import EnumType
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer.main

from reflect.cli.app import build_app
from reflect.hooks.install import TARGETS


@dataclass(frozen=True)
class Option:
    flags: list[str]
    value: str  # what it takes, or "" for a switch
    choices: list[str]
    help: str


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    help: str
    arguments: list[tuple[str, str]]  # name and help
    options: list[Option]
    children: list["Command"]

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @property
    def takes_proposals(self) -> bool:
        return self.name in (
            "proposals show",
            "proposals edit",
            "proposals accept",
            "proposals reject",
            "proposals split",
            "trial",
        )

    @property
    def choices(self) -> list[str]:
        if self.name in ("hooks install", "hooks uninstall"):
            return list(TARGETS)
        return [child.words[-1] for child in self.children]

    def walk(self) -> list["Command"]:
        return [self, *(command for child in self.children for command in child.walk())]


def command_tree() -> Command:
    return _described(typer.main.get_command(build_app()), ())


def _described(command, words: tuple[str, ...]) -> Command:
    shown = [parameter for parameter in command.params if not getattr(parameter, "hidden", False)]
    arguments = [parameter for parameter in shown if parameter.param_type_name == "argument"]
    return Command(
        words,
        " ".join((command.help or "").split("\n\n")[0].split()),
        [(_argument_name(argument), argument.help or "") for argument in arguments],
        [_option(parameter) for parameter in shown if parameter not in arguments],
        [_described(child, (*words, name)) for name, child in getattr(command, "commands", {}).items()],
    )


def _argument_name(argument) -> str:
    name = argument.name.upper() + ("..." if argument.nargs == -1 else "")
    return argument.metavar or (name if argument.required else f"[{name}]")


def _option(option) -> Option:
    choices = _choices(option)
    value = "" if option.is_flag else "|".join(choices) or option.metavar or _value_name(option)
    help_text = " ".join((option.help or "").split())
    if not option.is_flag and option.default not in (None, "", [], ()):
        help_text += f" Default: {option.default}."
    return Option([*option.opts, *option.secondary_opts], value, choices, help_text)


def _choices(option) -> list[str]:
    kind = _plain_type(option)
    if isinstance(kind, EnumType):
        return [member.value for member in kind]
    return list(get_args(kind)) if get_origin(kind) is Literal else []


def _value_name(option) -> str:
    return {int: "N", float: "N", Path: "PATH"}.get(_plain_type(option), "TEXT")


def _plain_type(option):
    return option.type_descriptor.annotation

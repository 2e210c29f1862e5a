"""Assembles the commands and is the one place where errors become exit statuses."""

import os
import sys
from copy import copy
from importlib import import_module
from keyword import iskeyword
from typing import Annotated

import typer

from reflect import __version__
from reflect.cli import output
from reflect.errors import InputError, ReflectError

# Each is a function or a `typer.Typer` of that name in the module. Only the one asked for is imported.
COMMANDS = {
    "init": "init",
    "run": "run",
    "sweep": "sweep",
    "sessions": "sessions",
    "proposals": "proposals",
    "import": "importing",
    "index": "index",
    "watch": "index",
    "search": "search",
    "recall": "search",
    "notes": "notes",
    "guards": "guards",
    "export": "export",
    "status": "status",
    "projects": "projects",
    "config": "config",
    "doctor": "doctor",
    "hooks": "hooks",
    "hook": "hooks",
    "uninstall": "uninstall",
    "mcp": "mcp",
    "trace": "trace",
    "critique": "critique",
    "retry": "retry",
    "trial": "trial",
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"reflect {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn the corrections you give your coding agent into notes that you approve and it recalls.

    Start with `reflect init FOLDER`, then `reflect run` and `reflect proposals review`.
    """


def build_app(only: str | None = None, subcommand: str | None = None) -> typer.Typer:
    """The whole command line or, since each command takes time to build, only the one that is named."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in [only] if only in COMMANDS else COMMANDS:
        module = import_module(f"reflect.cli.{COMMANDS[name]}")
        command = getattr(module, f"{name}_" if iskeyword(name) else name)
        if isinstance(command, typer.Typer):
            app.add_typer(_narrowed(command, subcommand), name=name)
        else:
            app.command(name)(command)
    return app


def _narrowed(group: typer.Typer, name: str | None) -> typer.Typer:
    narrowed = copy(group)
    asked = [
        command
        for command in group.registered_commands
        if name == (command.name or getattr(command.callback, "__name__", None))
    ]
    narrowed.registered_commands = asked or group.registered_commands
    return narrowed


def _take_leading_kiln(arguments: list[str]) -> list[str]:
    """`reflect --kiln X search ...` means the same as `reflect search --kiln X ...`."""
    if arguments[:1] == ["--kiln"] and len(arguments) > 2:
        os.environ["REFLECT_KILN"] = arguments[1]
        return arguments[2:]
    if arguments and arguments[0].startswith("--kiln="):
        os.environ["REFLECT_KILN"] = arguments[0].removeprefix("--kiln=")
        return arguments[1:]
    return arguments


def main(arguments: list[str]) -> None:
    output.tolerate_any_text()
    arguments = _take_leading_kiln(arguments)
    try:
        build_app(*arguments[:2])(args=arguments, prog_name="reflect")
    except ReflectError as error:
        output.fail(error, as_json="--json" in arguments)
        sys.exit(1)
    except OSError as error:
        output.fail(
            InputError(f"{error}.", remedy="Check that path and its permissions."),
            as_json="--json" in arguments,
        )
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)

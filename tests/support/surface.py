"""What programs can rely on, as plain data. tests/fixtures/release-1 holds it as release 7eaf624 gave it."""

import dataclasses
import inspect

import typer.main

from reflect import errors
from reflect.cli.app import build_app


def parameters(function):
    """Name, kind and default of each. A default that is an object is named by its type."""
    return [
        [parameter.name, parameter.kind.name, _default(parameter.default)]
        for parameter in inspect.signature(function).parameters.values()
    ]


def _default(value):
    if value is inspect.Parameter.empty:
        return "required"
    return repr(value) if isinstance(value, str | int | float | tuple | None) else type(value).__name__


def members(kind):
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    own = [name for base in kind.__mro__ if base.__module__.startswith("reflect") for name in vars(base)]
    names = {*fields, *getattr(kind, "model_fields", ()), *own}
    return sorted(name for name in names if not name.startswith(("_", "model_")))


def error_bases():
    return {
        name: [base.__name__ for base in kind.__mro__[1:]]
        for name, kind in vars(errors).items()
        if inspect.isclass(kind) and issubclass(kind, Exception)
    }


def commands(command=None, name="reflect"):
    """Each command's flags, and how many arguments it requires and takes."""
    command = command or typer.main.get_command(build_app())
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    options = [parameter for parameter in command.params if parameter not in arguments]
    found = {
        name: {
            "flags": sorted(flag for option in options for flag in (*option.opts, *option.secondary_opts)),
            "required": sum(bool(parameter.required) for parameter in command.params),
            "arguments": len(arguments),
        }
    }
    for word, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{name} {word}")
    return found

"""`reflect config`. It opens no kiln, so that it can mend the settings that keep one from opening."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from reflect import config_file, locations, routing, trust
from reflect.cli import output
from reflect.cli.config_values import KEY_VARIABLES, is_variable_name, require_usable
from reflect.cli.options import JsonOption, KilnOption
from reflect.config import (
    ADDED_UP,
    KILN_CONFIG,
    Origin,
    Settings,
    checked,
    from_text,
    kiln_may_set,
    load_layers,
    merged,
    nearest_setting,
)
from reflect.errors import SettingError
from reflect.kiln.kiln import current_folder
from reflect.kiln.notes import require_mounted
from reflect.kiln.own_folder import require_no_link

config = typer.Typer(help="See and change settings, and where each comes from.", no_args_is_help=True)
KeyArgument = Annotated[str, typer.Argument(metavar="KEY", help="A setting's name.")]
InKiln = Annotated[
    bool | None,
    typer.Option("--in-kiln/--user", help="Change the kiln's file, or your own config.", show_default=False),
]
_ABOUT_ONE_KILN = ("share", "notes_dir")
_NOT_SHOWN = "(not shown: it looks like a key, and should be a variable's name)"


@dataclass(frozen=True)
class Setting:
    key: str
    value: object
    origin: Origin  # the strongest place that gives it
    sources: list[str]  # the file or variable; several for a list that adds up


@config.command("list")
def list_(
    changed: Annotated[bool, typer.Option("--changed", help="Leave out the defaults.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the settings in effect here, and where each comes from."""
    found = [item for item in _in_effect(_root(kiln_path)).values() if item.sources or not changed]
    if as_json:
        output.emit(found)
    elif not found:
        output.say("Every setting has its default.")
    else:
        rows = [[item.key, _shown(item.value), _whence(item)] for item in found]
        output.table(["Setting", "Value", "From"], rows, wrap=("Value", "From"))


@config.command()
def get(key: KeyArgument, kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Print a setting's value. Where it comes from goes to stderr."""
    setting = _in_effect(_root(kiln_path))[_known(key)]
    if as_json:
        output.emit(setting.value)
    else:
        output.say(_shown(setting.value))
    output.note(f"from {_whence(setting)}" if setting.sources else "the default")


@config.command("set", context_settings={"ignore_unknown_options": True})
def set_(
    key: KeyArgument,
    value: Annotated[str, typer.Argument(metavar="VALUE", help="Write a list with commas, or as JSON.")],
    in_kiln: InKiln = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set a value in your own config, or in the kiln's file if that gives it now. Comments are kept."""
    key, root = _known(key), _root(kiln_path)
    if key == "routes":
        raise SettingError(
            "Routes are tables, which do not fit on a command line.",
            remedy=f"Add them to {locations.user_config_file()}, as docs/settings.md shows.",
        )
    typed = checked({key: from_text(key, value) if value else _emptied(key)}, "the command", [])[key]
    is_allowed = root is not None and kiln_may_set(root, key, typed)
    if in_kiln is None:
        in_kiln = is_allowed and _is_trusted(root) and (key in _ABOUT_ONE_KILN or _kiln_gives(root, key))
    path = _file(root, in_kiln)
    if in_kiln and not is_allowed:
        raise SettingError(
            f"A kiln may not set `{key}` to that, since a kiln can come from someone else.",
            remedy="Set it in your own config, with --user.",
        )
    require_usable(key, typed, root)
    config_file.store_setting(path, key, typed)
    _report(root, key, f"Set {key} = {json.dumps(typed, ensure_ascii=False)} in {path}", path, as_json)


@config.command()
def unset(
    key: KeyArgument, in_kiln: InKiln = None, kiln_path: KilnOption = None, as_json: JsonOption = False
) -> None:
    """Remove a value from the file that gives it. A misspelt key can be removed too."""
    root = _root(kiln_path)
    path = _file(root, _kiln_gives(root, key) if in_kiln is None else in_kiln)
    if config_file.has_setting(path, key):
        config_file.remove_setting(path, key)
        _report(root, key, f"Removed {key} from {path}", None, as_json)
    else:
        _report(root, _known(key), f"{key} is not set in {path}", None, as_json)


def _root(named: Path | None) -> Path | None:
    try:
        found = locations.absolute(str(named)) if named else routing.find_kiln(current_folder())
    except SettingError:  # finding the default kiln takes the very config that is to be mended
        return None
    if named and found:
        require_mounted(Path(found))
    return Path(found) if found else None


def _is_trusted(root: Path | None) -> bool:
    return root is not None and trust.is_trusted(root)


def _kiln_gives(root: Path | None, key: str) -> bool:
    return root is not None and _is_trusted(root) and config_file.has_setting(root / KILN_CONFIG, key)


def _file(root: Path | None, in_kiln: bool) -> Path:
    if not in_kiln:
        return Path(locations.user_config_file())
    if root is None or not _is_trusted(root):
        raise SettingError(
            "There is no kiln here that you have run `reflect init` on.",
            remedy="Run that first, or name one with --kiln.",
        )
    require_no_link(root, root / KILN_CONFIG)
    return root / KILN_CONFIG


def _known(key: str) -> str:
    name = key.replace("-", "_")
    if name not in Settings.model_fields:
        nearest = nearest_setting(name)
        remedy = f"Did you mean `{nearest}`?" if nearest else "See `reflect config list`."
        raise SettingError(f"There is no setting `{key}`.", remedy=remedy)
    return name


def _emptied(key: str) -> list[str]:
    if Settings.model_fields[key].default != []:
        raise SettingError(f"`{key}` cannot be empty.", remedy=f"Use `reflect config unset {key}`.")
    return []


def _in_effect(root: Path | None) -> dict[str, Setting]:
    layers, notices = load_layers(root, trusted=_is_trusted(root), folder=current_folder())
    for notice in notices:
        output.warn(notice)
    if root and not _is_trusted(root):
        output.warn(f"You have not run `reflect init` on {root}, so its settings are ignored.")
    settings = merged(layers)
    found = {}
    for key, value in (settings.model_dump() | {"provider": settings.reviewer}).items():
        if key in KEY_VARIABLES and value and not is_variable_name(value):
            value = _NOT_SHOWN
        origins = [layer.origin for layer in layers if key in layer.values]
        sources = [_source(origin, root, key) for origin in (origins if key in ADDED_UP else origins[-1:])]
        found[key] = Setting(key, value, origins[-1] if origins else "default", sources)
    return found


def _source(origin: Origin, root: Path | None, key: str) -> str:
    if origin == "environment":
        return f"REFLECT_{key.upper()}"
    if origin == "kiln" and root:
        return str(root / KILN_CONFIG)
    return ("a route in " if origin == "route" else "") + locations.user_config_file()


def _whence(setting: Setting) -> str:
    return " and ".join(setting.sources) or "default"


def _shown(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _report(root: Path | None, key: str, done: str, written: Path | None, as_json: bool) -> None:
    """Say what was done, and what holds now if that is something else."""
    try:
        now = _in_effect(root).get(key)
    except SettingError as error:
        output.warn(f"Another setting is still wrong. {error}")
        now = None
    if as_json:
        output.emit(now or {"key": key, "value": None})
    else:
        output.say(done)
    if now and written and str(written) not in now.sources:
        output.warn(f"It has no effect here: {_whence(now)} sets it to {shlex.quote(_shown(now.value))}.")
    elif now and not written and now.value is not None:
        output.note(f"It is now {_shown(now.value)} ({_whence(now)}).")

"""Reading a trial's file of held-out tasks."""

import json
import os
import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import yaml

from reflect import files, text
from reflect.errors import InputError

_KEYS = {
    "task": ("task", "prompt"),
    "check": ("check",),
    "folder": ("folder", "dir", "directory", "cwd", "path"),
    "name": ("name", "id"),
}
_KNOWN = [key for keys in _KEYS.values() for key in keys]
_EXPECTED = "Give a list in JSON, JSON Lines, YAML or TOML, each item with a `task` and a `check`."


@dataclass(frozen=True)
class Task:
    task: str
    check: str  # a shell line that exits 0 on success
    folder: Path | None = None  # None: each run starts in an empty folder
    name: str = ""


def read_tasks(path: Path) -> list[Task]:
    try:
        content = text.decode(files.read_bytes(path))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.", remedy="Check the path.") from None
    try:
        listed = _parsed(content, path.suffix.lower())
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"Cannot parse {path}: {text.squeeze(str(error))}.", remedy=_EXPECTED) from None
    if isinstance(listed, dict):
        listed = listed.get("tasks", [listed])
    if not isinstance(listed, list) or not listed:
        raise InputError(f"{path} holds no tasks.", remedy=_EXPECTED)
    return [_task(item, path, number) for number, item in enumerate(listed, 1)]


def _parsed(content: str, suffix: str) -> object:
    if suffix == ".toml":
        return tomllib.loads(content)
    if suffix in (".yaml", ".yml") or not content.lstrip().startswith(("{", "[")):
        # Every value stays text, so that `check: true` is the command of that name.
        return yaml.load(content, yaml.BaseLoader)
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
    lines = enumerate(content.split("\n"), 1)
    return [_json_line(line, number) for number, line in lines if line.strip()]


def _json_line(line: str, number: int) -> object:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg} on line {number}") from None


def _task(item: object, path: Path, number: int) -> Task:
    place = f"Task {number} in {path}"
    if not isinstance(item, dict):
        raise InputError(f"{place} is not a table of values.", remedy=_EXPECTED)
    for key in item.keys() - _KNOWN:
        if nearest := get_close_matches(key, _KNOWN, n=1, cutoff=0.8):
            raise InputError(f"{place} has the unknown key `{key}`.", remedy=f"Did you mean `{nearest[0]}`?")
    given = {name: next((item[key] for key in keys if item.get(key)), "") for name, keys in _KEYS.items()}
    for name in ("task", "check", "folder"):
        if not isinstance(given[name], str) or not (given[name].strip() or name == "folder"):
            raise InputError(f"{place} needs a `{name}` that is text.", remedy=_EXPECTED)
    folder = path.parent / os.path.expanduser(given["folder"]) if given["folder"] else None
    return Task(given["task"], given["check"], folder, str(given["name"]))

"""Changing one setting in a config file. Its comments, order and encoding stay as they were."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array

from reflect import files, locations
from reflect.errors import SettingError
from reflect.text import TextFile


def store_setting(path: Path, key: str, value: object) -> None:
    """Set one key under [plugins.reflection]. The file is created if there is none."""
    with _editing(path) as document:
        old = document.get("plugins", {}).get("reflection", {}).get(key)
        if isinstance(old, Array) and isinstance(value, list) and "\n" in old.as_string():
            _change_entries(old, value)
        elif "reflection" in document.get("plugins", {}):
            document["plugins"]["reflection"][key] = value
        else:
            document.setdefault("plugins", tomlkit.table(is_super_table=True))["reflection"] = {key: value}


def remove_setting(path: Path, key: str) -> None:
    """Remove a key that `has_setting` found."""
    with _editing(path) as document:
        del document["plugins"]["reflection"][key]


def has_setting(path: Path, key: str) -> bool:
    """Whether the file gives this key, be it a real setting with a good value or not."""
    return key in _parse(path, _read(path)).get("plugins", {}).get("reflection", {})


def _change_entries(array: Array, wanted: list[object]) -> None:
    """Entries that stay keep their lines, with the comments. No list setting depends on its order."""
    for entry in wanted:
        if entry not in array:
            array.append(entry)
    for position in reversed(range(len(array))):
        if array[position] not in wanted:
            del array[position]


@contextmanager
def _editing(path: Path) -> Iterator[MutableMapping[str, Any]]:
    with files.locked(Path(locations.data_folder(), "config.lock"), what="the settings"):
        file = _read(path)
        document = _parse(path, file)
        yield document
        files.write_atomically(path, file.to_bytes(document.as_string().replace("\n", file.newline)))


def _read(path: Path) -> TextFile:
    try:
        return TextFile.parse(files.read_bytes(path))
    except FileNotFoundError:
        return TextFile()


def _parse(path: Path, file: TextFile) -> tomlkit.TOMLDocument:
    try:
        document = tomlkit.parse(file.text.replace(file.newline, "\n"))
    except TOMLKitError as error:
        raise SettingError(f"{path} is not valid TOML: {error}.", remedy="Correct that line.") from None
    plugins = document.get("plugins", {})
    if not isinstance(plugins, dict) or not isinstance(plugins.get("reflection", {}), dict):
        raise SettingError(
            f"{path}: `plugins.reflection` must be a table.", remedy="Write [plugins.reflection]."
        )
    return document

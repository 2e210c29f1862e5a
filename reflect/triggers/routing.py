"""Which kiln a folder's sessions belong to, and which folders are never read.

This is on the hook's path, so it imports little.
"""

import json
import os

from reflect import locations


def destination(folder: str, named: str | None, general: str | None) -> str | None:
    """The kiln that learns from sessions in `folder`. If it is unmounted, no other stands in."""
    own = next(filter(None, map(_own_kiln, locations.homes(folder))), None)
    if routed := locations.routed_kiln(folder):
        return own if own and locations.routed_kiln(own) == routed else routed
    return named or own or general


def kiln_for_recall(folder: str) -> str | None:
    root = locations.named_kiln() or destination(folder, None, locations.default_kiln())
    return root if root and is_trusted(root) else None


def _own_kiln(folder: str) -> str | None:
    """The nearest kiln that is not a stranger's."""
    while (root := locations.nearest_kiln(folder)) and not is_trusted(root):
        if root == (folder := os.path.dirname(root)):
            return None
    return root


def is_trusted(root: str) -> bool:
    """`registry.is_trusted`, without its imports in the usual case."""
    kiln_id = locations.read_start(os.path.join(root, locations.KILN_FOLDER, "kiln-id"), 64).strip()
    if not kiln_id:
        return False
    record = _read_json(os.path.join(locations.kiln_data_folder(root), "kiln.json"))
    if record.get("id") == kiln_id:
        return record.get("trusted") is True
    from pathlib import Path

    from reflect.kiln import registry

    return registry.is_trusted(Path(root))  # it may have moved


def is_unread(folder: str) -> bool:
    """Whether `never_read` covers `folder`."""
    return matches(folder, _never_read())


def is_unread_file(transcript: str) -> bool:
    """Only a full path covers a file, since a name such as `projects` is meant for the user's folders."""
    return matches(transcript, [pattern for pattern in _never_read() if pattern.startswith(("/", "~"))])


def matches(folder: str, patterns: list[str]) -> bool:
    """A pattern is a folder or a glob, and covers what lies below. A relative one may start at any depth."""
    if not folder or not patterns:
        return False
    spellings = {os.path.abspath(folder), os.path.realpath(folder), locations.main_checkout(folder) or folder}
    return any(_covers(pattern, path) for pattern in patterns if pattern for path in spellings)


def _covers(pattern: str, path: str) -> bool:
    pattern = os.path.normpath(os.path.expanduser(pattern))
    spellings = {pattern, os.path.realpath(pattern)} if os.path.isabs(pattern) else {pattern}
    if any(locations.is_within(path, spelling) for spelling in spellings):
        return True
    from fnmatch import fnmatchcase

    start = "" if os.path.isabs(pattern) else "*/"
    return any(fnmatchcase(f"{path}/", f"{start}{spelling.removesuffix('/**')}/*") for spelling in spellings)


def _never_read() -> list[str]:
    """Kept as JSON, since loading the settings takes ten times as long as the whole hook."""
    config_file, variable = locations.user_config_file(), os.environ.get("REFLECT_NEVER_READ", "")
    version: list[object] = [config_file, variable]
    if os.path.exists(config_file):
        status = os.stat(config_file)
        version += [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
    elif not variable:
        return []
    snapshot = os.path.join(locations.cache_folder(), "never-read.json")
    kept = _read_json(snapshot)
    patterns = kept.get("patterns")
    if kept.get("version") == version and isinstance(patterns, list):
        return patterns
    return _compile_never_read(snapshot, version)


def _compile_never_read(snapshot: str, version: object) -> list[str]:
    from contextlib import suppress
    from pathlib import Path

    from reflect import config, files
    from reflect.errors import WriteError

    def settings_in(folder: str | None) -> config.Settings:
        return config.load_settings(Path(), trusted=False, folder=folder)[0]

    folders = [None, *(route.path for route in settings_in(None).routes)]
    patterns = sorted({pattern for folder in folders for pattern in settings_in(folder).never_read})
    with suppress(WriteError):
        files.private_folder(Path(snapshot).parent)
        data = json.dumps({"version": version, "patterns": patterns}).encode()
        files.write_atomically(Path(snapshot), data, mode=0o600)
    return patterns


def _read_json(path: str) -> dict[str, object]:
    try:
        return dict(json.loads(locations.read_start(path, -1)))
    except (ValueError, TypeError):
        return {}

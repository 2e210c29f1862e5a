"""Which kiln serves a folder, and which folders are never read. Nothing else chooses a kiln.

Four kilns can claim a folder: the one named in the environment, the project's own, the one that the user's
config routes it to, and the default. This is on the hook's path, so it imports little.
"""

import json
import os

from reflect import globs, locations, trust


def find_kiln(folder: str) -> str | None:
    """The kiln for a command typed in `folder`. It may be a stranger's: the command then says so."""
    return named_kiln() or _nearest_kiln(folder) or _routed_kiln(folder) or default_kiln()


def destination(folder: str, named: str | None, general: str | None) -> str | None:
    """The kiln that learns from sessions in `folder`. If it is unmounted, no other stands in."""
    own = next(filter(None, map(_own_kiln, locations.homes(folder))), None)
    if routed := _routed_kiln(folder):
        return own if own and _routed_kiln(own) == routed else routed
    return named or own or general


def kilns_for_recall(folder: str, named: str | None = None) -> list[str]:
    """The trusted kilns whose notes an agent in `folder` is given: the project's, then the personal one.

    A kiln that is named stands alone. If the project's is unmounted, the personal one does not stand in.
    """
    if named := named or named_kiln():
        return [named] if trust.is_trusted(named) else []
    personal = default_kiln()
    first = _if_trusted(destination(folder, None, personal))
    if first is None:
        return []
    if personal in (None, first) or not _recalls_personal(folder):
        return [first]
    return [first, *filter(None, [_if_trusted(personal)])]


def _recalls_personal(folder: str) -> bool:
    routes = {locations.absolute(path): wanted for path, wanted in _user_config().personal.items()}
    covering = locations.routes_over(folder, list(routes))
    return routes[covering[-1]] if covering else True


def routed_elsewhere(folder: str, root: str) -> str | None:
    """The kiln that the config reserves sessions in `folder` for, if `root` may not have them."""
    if not folder or root in map(_nearest_kiln, locations.homes(folder)):
        return None
    routed = _routed_kiln(folder)
    return None if routed == root else routed


def keeper_for_hook(folder: str, named: str | None = None) -> str | None:
    """The kiln that records which transcripts are done, or None if no trusted kiln learns from `folder`."""
    named = named or named_kiln()
    general = named or default_kiln()
    learner = _if_trusted(destination(folder, named, general))
    return learner and (_if_trusted(general) or learner)


def keeper_for_sweep(folder: str, opened: str, named: str | None) -> str:
    """The kiln that keeps a sweep's record, and gets the sessions that no other kiln claims.

    Standing in a routed project must not send every other session to its kiln: those go to the default one.
    """
    if named or not _routed_kiln(folder):
        return opened
    return _if_trusted(default_kiln()) or opened


def named_kiln() -> str | None:
    """The kiln that the environment names."""
    named = os.environ.get("REFLECT_KILN") or os.environ.get("CRUCIBLE_KILN")
    return locations.absolute(named) if named else None


def default_kiln() -> str | None:
    """The configured default, or else the one that `init` chose."""
    configured = os.environ.get("REFLECT_DEFAULT_KILN") or _user_config().default_kiln
    return locations.absolute(configured) if configured else trust.chosen_default()


def _if_trusted(root: str | None) -> str | None:
    return root if root and trust.is_trusted(root) else None


def _nearest_kiln(folder: str) -> str | None:
    home = locations.absolute("~")
    crucible_data = locations.absolute(
        os.environ.get("CRUCIBLE_HOME") or os.path.join(home, locations.KILN_FOLDER)
    )
    folder = locations.absolute(folder)
    while True:
        marker = os.path.join(folder, locations.KILN_FOLDER)
        if folder != home and marker != crucible_data and os.path.isdir(marker):
            return folder
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def _own_kiln(folder: str) -> str | None:
    """The nearest kiln that is not a stranger's."""
    while (root := _nearest_kiln(folder)) and not trust.is_trusted(root):
        folder = os.path.dirname(root)
        if folder == root:
            return None
    return root


def _routed_kiln(folder: str) -> str | None:
    routes = {locations.absolute(path): kiln for path, kiln in _user_config().routes.items()}
    covering = locations.routes_over(folder, list(routes))
    return locations.absolute(routes[covering[-1]]) if covering else None


def is_unread(folder: str) -> bool:
    """Whether `never_read` covers `folder`."""
    return matches(folder, _user_config().never_read)


def is_unread_file(transcript: str) -> bool:
    """Only a full path covers a file, since a name such as `projects` is meant for the user's folders."""
    full_paths = [pattern for pattern in _user_config().never_read if pattern.startswith(("/", "~"))]
    return matches(transcript, full_paths)


def matches(folder: str, patterns: list[str]) -> bool:
    """A pattern is a folder or a glob, and covers what lies below. A relative one may start at any depth."""
    if not folder or not patterns:
        return False
    spellings = {os.path.abspath(folder), os.path.realpath(folder), locations.main_checkout(folder) or folder}
    return any(globs.hides_folder(pattern, path) for pattern in patterns for path in spellings)


class _UserConfig:
    """What routing needs of the user's config. Importing dataclasses would cost the hook too much."""

    def __init__(
        self,
        routes: dict[str, str],
        personal: dict[str, bool],
        default_kiln: str | None,
        never_read: list[str],
    ) -> None:
        self.routes = dict(routes)  # a project's folder to its kiln
        self.personal = dict(personal)  # whether the personal kiln is recalled there too
        self.default_kiln = default_kiln
        self.never_read = list(never_read)


def _user_config() -> _UserConfig:
    """Kept as a JSON snapshot, since loading the settings takes ten times as long as the whole hook."""
    config_file, variable = locations.user_config_file(), os.environ.get("REFLECT_NEVER_READ", "")
    version: list[object] = [config_file, variable]
    if os.path.exists(config_file):
        status = os.stat(config_file)
        version += [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
    elif not variable:
        return _UserConfig({}, {}, None, [])
    path = os.path.join(locations.cache_folder(), "config-snapshot.json")
    try:
        snapshot = json.loads(locations.read_start(path, -1))
        if snapshot["version"] == version:
            return _UserConfig(**snapshot["config"])
    except (ValueError, TypeError, KeyError):
        pass
    return _take_snapshot(path, version)


def _take_snapshot(path: str, version: object) -> _UserConfig:
    from contextlib import suppress
    from pathlib import Path

    from reflect import config, files
    from reflect.errors import WriteError

    def never_read_in(folder: str | None) -> list[str]:
        return config.load_settings(Path(), trusted=False, folder=folder)[0].never_read

    settings = config.user_settings()
    folders = [None, *(route.path for route in settings.routes)]
    taken = _UserConfig(
        {route.path: route.kiln for route in settings.routes if route.kiln},
        {
            route.path: bool(route.personal)
            for route in settings.routes
            if route.kiln or route.personal is not None
        },
        settings.default_kiln,
        sorted({pattern for folder in folders for pattern in never_read_in(folder)}),
    )
    with suppress(WriteError):
        files.private_folder(os.path.dirname(path))
        snapshot = json.dumps({"version": version, "config": vars(taken)})
        files.write_atomically(path, snapshot.encode(), mode=0o600)
    return taken

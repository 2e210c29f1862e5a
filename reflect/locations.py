"""Where things live. Nothing here reads the settings.

The hook runs this at every prompt. Importing pathlib, typing or platformdirs would each take most of its
time budget, so paths are strings here and the XDG rules are spelled out.
"""

import os
import zlib

KILN_FOLDER = ".crucible"
PATH_BYTES = 4096
_SOCKET_PATH_BYTES = 100  # the kernel takes 104 on macOS and 108 on Linux


def _user_folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "reflect")


def user_config_file() -> str:
    return os.path.join(_user_folder("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def data_folder() -> str:
    return _user_folder("XDG_DATA_HOME", "~/.local/share")


def cache_folder() -> str:
    return _user_folder("XDG_CACHE_HOME", "~/.cache")


def state_folder() -> str:
    """Logs and queued work."""
    return _user_folder("XDG_STATE_HOME", "~/.local/state")


def path_key(path: str) -> str:
    encoded = os.fsencode(path)
    return f"{zlib.crc32(encoded):08x}{zlib.crc32(encoded[::-1]):08x}"


def kiln_data_folder(root: str) -> str:
    return os.path.join(data_folder(), "kilns", path_key(root))


def kiln_cache_folder(root: str) -> str:
    return os.path.join(cache_folder(), "kilns", path_key(root))


def socket_file(root: str) -> str:
    path = os.path.join(kiln_cache_folder(root), "watch.sock")
    if len(os.fsencode(path)) <= _SOCKET_PATH_BYTES:
        return path
    return f"/tmp/reflect-{os.getuid()}/{path_key(path)}.sock"


def default_kiln_file() -> str:
    return os.path.join(data_folder(), "default-kiln")


def absolute(path: str) -> str:
    """With `~` and links resolved. A path that no file can have, as with a NUL, is only made absolute."""
    try:
        return os.path.realpath(os.path.expanduser(path))
    except ValueError:
        return os.path.abspath(path)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def make_private(folder: str) -> None:
    """Create a folder, and any missing parents, for this user alone."""
    if not os.path.isdir(folder):
        make_private(os.path.dirname(os.path.abspath(folder)))
        os.makedirs(folder, 0o700, exist_ok=True)


def read_start(path: str, most: int) -> str:
    """Up to `most` bytes of a small file, or "" if it cannot be read."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(most))
    except OSError:
        return ""


def routes_over(folder: str, routes: list[str]) -> list[str]:
    """Those of the absolute `routes` that cover `folder`, or else its repository, the most specific last."""
    for place in homes(folder) if routes else []:
        if matches := [route for route in routes if is_within(absolute(place), route)]:
            return sorted(matches, key=len)
    return []


def homes(folder: str) -> list[str]:
    """A folder and, if it is in a linked worktree, its repository."""
    return [folder, *filter(None, [main_checkout(folder)])] if folder else []


def main_checkout(folder: str) -> str | None:
    """Where the repository is, if `folder` is in a linked worktree. Agents make those all over the disk."""
    while not os.path.exists(marker := os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    if not (pointer := read_start(marker, PATH_BYTES).removeprefix("gitdir:").strip()):
        return None
    record = os.path.realpath(os.path.join(folder, pointer))
    # Anyone can write such a pointer, so the repository must point back.
    back = read_start(os.path.join(record, "gitdir"), PATH_BYTES).strip()
    if not back or os.path.realpath(os.path.join(record, back)) != os.path.realpath(marker):
        return None
    return os.path.dirname(os.path.dirname(record)).removesuffix("/.git")

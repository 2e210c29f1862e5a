"""Proof that an embedded store's files are as we left them.

A damaged store can crash the process that opens it, so one without a matching seal is never opened.
"""

import os
from pathlib import Path

from reflect import files

_SEAL = "seal"


def seal(folder: Path) -> None:
    files.write_atomically(folder / _SEAL, listing(folder), mode=0o600)


def holds(folder: Path) -> bool:
    try:
        return (folder / _SEAL).read_bytes() == listing(folder)
    except OSError:
        return False


def break_seal(folder: Path) -> None:
    files.remove(folder / _SEAL)


def listing(folder: Path) -> bytes:
    """Changes whenever a file in `folder` does."""
    paths = sorted(os.path.join(above, name) for above, _, names in os.walk(folder) for name in names)
    statuses = [(path, os.lstat(path)) for path in paths if path != str(folder / _SEAL)]
    stamps = [(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for path, status in statuses]
    return files.content_hash(repr(stamps)).encode()

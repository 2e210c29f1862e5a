"""Which kilns this user has run `init` on, and following one that moved.

The hook asks `is_trusted` at every prompt, so paths are strings, and only writing imports more.
"""

import json
import os

from reflect import locations

ID_FILE = f"{locations.KILN_FOLDER}/kiln-id"
_RECORD_FILE = "kiln.json"


class _Record:
    """What a data folder says of the kiln that it belongs to. It is empty if the folder says nothing."""

    def __init__(self, folder: str) -> None:
        try:
            stored = dict(json.loads(locations.read_start(os.path.join(folder, _RECORD_FILE), -1)))
        except (ValueError, TypeError):
            stored = {}
        self.folder = folder
        self.id: str | None = stored.get("id")
        self.path = str(stored.get("path", ""))
        self.inode: int | None = stored.get("inode")
        self.trusted = stored.get("trusted") is True
        # If a copy took this ledger over: the inode of the original, which may yet turn up.
        self.first_inode: int | None = stored.get("first_inode")


def is_trusted(root: str | os.PathLike[str]) -> bool:
    """Whether the user ran `init` on this kiln. If it was moved here, its ledger follows first."""
    root = os.fspath(root)
    kiln_id = _read_id(root)
    if not kiln_id:
        return False
    record = _record_for(root)
    if record.id != kiln_id and _left_behind(root, kiln_id):
        from reflect import files

        with files.locked(_lock_file()):
            if old := _left_behind(root, kiln_id):
                _take_over(root, kiln_id, old, trusted=old.trusted)
        record = _record_for(root)
    return record.id == kiln_id and record.trusted


def trust(root: str) -> None:
    """Record that the user ran `init` on this kiln. If its original is gone, a copy gets the ledger."""
    from reflect import files

    if not _read_id(root):
        files.write_atomically(os.path.join(root, ID_FILE), os.urandom(16).hex().encode() + b"\n")
    kiln_id = _read_id(root)
    with files.locked(_lock_file()):
        record = _record_for(root)
        if record.id == kiln_id:
            _write_record(root, kiln_id, trusted=True, first_inode=record.first_inode)
        elif old := _left_behind(root, kiln_id) or _orphan(kiln_id):
            _take_over(root, kiln_id, old, trusted=True)
        else:
            if record.id is not None:
                _set_aside(record.folder)
            _write_record(root, kiln_id, trusted=True)


def known_roots() -> list[str]:
    """Every kiln that has a record, whether or not it is trusted or still there."""
    return sorted({record.path for record in _records() if record.path})


def chosen_default() -> str | None:
    """The kiln that `init` made the default. The `default_kiln` setting overrides it."""
    return locations.read_start(locations.default_kiln_file(), locations.PATH_BYTES) or None


def set_default(root: str) -> None:
    """Make this the kiln for folders that no other kiln claims."""
    _write_private(locations.default_kiln_file(), os.fsencode(root))


def _left_behind(root: str, kiln_id: str) -> _Record | None:
    """The record that this very folder had under another path. Anyone can copy the id, but not the inode."""
    records = [record for record in _records() if record.id == kiln_id]
    inode = _inode(root)
    moved = [record for record in records if record.inode == inode and _is_orphaned(record)]
    taken_by_a_copy = [record for record in records if record.first_inode == inode != record.inode]
    return next(iter(moved + taken_by_a_copy), None)


def _orphan(kiln_id: str) -> _Record | None:
    return next((record for record in _records() if record.id == kiln_id and _is_orphaned(record)), None)


def _is_orphaned(record: _Record) -> bool:
    is_set_aside = record.folder != locations.kiln_data_folder(record.path)
    return is_set_aside or _read_id(record.path) != record.id


def _take_over(root: str, kiln_id: str, old: _Record, *, trusted: bool) -> None:
    """Move the data folder of `old` to this kiln, which becomes the default if that one was."""
    from reflect import files

    new_folder, is_copy_still_there = locations.kiln_data_folder(root), not _is_orphaned(old)
    if old.folder != new_folder:
        if os.path.exists(new_folder):
            _set_aside(new_folder)
        with files.writing(new_folder):
            os.rename(old.folder, new_folder)
    first_inode = old.first_inode or old.inode
    _write_record(
        root, kiln_id, trusted=trusted, first_inode=None if first_inode == _inode(root) else first_inode
    )
    if is_copy_still_there:
        _write_record(old.path, kiln_id, trusted=old.trusted)
    if chosen_default() == old.path:
        set_default(root)


def _set_aside(folder: str) -> None:
    """Keep the ledger of the kiln that used to be at this path: it may turn up elsewhere."""
    from reflect import files

    with files.writing(folder):
        os.rename(folder, f"{folder}-{os.urandom(4).hex()}")


def _record_for(root: str) -> _Record:
    return _Record(locations.kiln_data_folder(root))


def _records() -> list[_Record]:
    parent = os.path.join(locations.data_folder(), "kilns")
    names = sorted(os.listdir(parent)) if os.path.isdir(parent) else []
    return [_Record(os.path.join(parent, name)) for name in names]


def _lock_file() -> str:
    return os.path.join(locations.data_folder(), "kilns.lock")


def _inode(root: str) -> int:
    return os.stat(os.path.join(root, locations.KILN_FOLDER)).st_ino


def _read_id(root: str) -> str:
    content = os.fsencode(locations.read_start(os.path.join(root, ID_FILE), locations.PATH_BYTES))
    return content.decode("ascii", "ignore").strip()[:64]


def _write_record(root: str, kiln_id: str, *, trusted: bool, first_inode: int | None = None) -> None:
    record = {
        "path": root,
        "id": kiln_id,
        "inode": _inode(root),
        "trusted": trusted,
        "first_inode": first_inode,
    }
    _write_private(os.path.join(locations.kiln_data_folder(root), _RECORD_FILE), json.dumps(record).encode())


def _write_private(path: str, data: bytes) -> None:
    from reflect import files

    files.private_folder(os.path.dirname(path))
    files.write_atomically(path, data, mode=0o600)

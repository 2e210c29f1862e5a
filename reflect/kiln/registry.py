"""Which kilns this user has run `init` on, and following one that moved."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflect import files, locations
from reflect.errors import InputError

_ID_FILE = f"{locations.KILN_FOLDER}/kiln-id"
_RECORD = "kiln.json"


def data_folder(root: Path) -> Path:
    return Path(locations.kiln_data_folder(str(root)))


def is_trusted(root: Path) -> bool:
    """Whether the user ran `init` on this kiln. If it was moved here, its ledger follows first."""
    kiln_id = _read_id(root)
    if not kiln_id:
        return False
    if _read_record(data_folder(root)).get("id") != kiln_id and _moved_from(kiln_id):
        with files.locked(_lock_file()):
            _follow_move(root, kiln_id)
    record = _read_record(data_folder(root))
    return record.get("id") == kiln_id and record.get("trusted") is True


def trust(root: Path) -> None:
    if not _read_id(root):
        files.write_atomically(root / _ID_FILE, os.urandom(16).hex().encode() + b"\n")
    kiln_id = _read_id(root)
    with files.locked(_lock_file()):
        if _read_record(data_folder(root)).get("id") != kiln_id:
            _follow_move(root, kiln_id)
        if _read_record(data_folder(root)).get("id") not in (None, kiln_id):
            _set_aside(data_folder(root))
        _write_record(root, kiln_id, trusted=True)


def trusted_kilns() -> list[Path]:
    records = [_read_record(folder) for folder in _data_folders()]
    return sorted(
        Path(record["path"])
        for record in records
        if record.get("trusted") and _read_id(Path(record["path"])) == record["id"]
    )


def set_default(root: Path) -> None:
    pointer = Path(locations.default_kiln_file())
    files.private_folder(pointer.parent)
    files.write_atomically(pointer, os.fsencode(root), mode=0o600)


def _follow_move(root: Path, kiln_id: str) -> None:
    old = _moved_from(kiln_id)
    if old is None:
        return
    record, new = _read_record(old), data_folder(root)
    with files.writing(new):
        if old != new:
            if new.exists():
                _set_aside(new)
            old.rename(new)
    # Anyone can copy the id into a repository, so trust follows only the very same folder.
    _write_record(
        root, kiln_id, trusted=record.get("trusted") is True and record.get("inode") == _inode(root)
    )
    if locations.default_kiln() == record["path"]:
        set_default(root)


def _moved_from(kiln_id: str) -> Path | None:
    for folder in _data_folders():
        record = _read_record(folder)
        if record.get("id") == kiln_id and (
            _read_id(Path(record["path"])) != kiln_id or folder != data_folder(Path(record["path"]))
        ):
            return folder
    return None


def _set_aside(folder: Path) -> None:
    """Keep the ledger of the kiln that used to be at this path: it may turn up elsewhere."""
    with files.writing(folder):
        folder.rename(folder.with_name(f"{folder.name}-{os.urandom(4).hex()}"))


def _data_folders() -> list[Path]:
    return sorted(record.parent for record in Path(locations.data_folder(), "kilns").glob(f"*/{_RECORD}"))


def _lock_file() -> Path:
    return Path(locations.data_folder(), "kilns.lock")


def _inode(root: Path) -> int:
    return (root / locations.KILN_FOLDER).stat().st_ino


def _read_id(root: Path) -> str:
    try:
        return files.read_bytes(root / _ID_FILE).decode("ascii", "ignore").strip()[:64]
    except (FileNotFoundError, InputError):
        return ""


def _read_record(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / _RECORD).read_bytes()))
    return {}


def _write_record(root: Path, kiln_id: str, *, trusted: bool) -> None:
    record = {"path": str(root), "id": kiln_id, "inode": _inode(root), "trusted": trusted}
    folder = files.private_folder(data_folder(root))
    files.write_atomically(folder / _RECORD, json.dumps(record).encode(), mode=0o600)

"""The one reader, the one atomic writer and the one lock."""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from reflect import limits, locations
from reflect.errors import BusyError, InputError, LimitError, WriteError

TEMPORARY_PREFIX = ".reflect-tmp-"
_REMEDIES = {
    errno.ENOSPC: "Free some disk space and try again.",
    errno.EDQUOT: "Free some disk space and try again.",
    errno.EFBIG: "Raise the limit on file size and try again.",
    errno.EROFS: "Mount the folder writable and try again.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
}


def content_hash(content: bytes | str) -> str:
    data = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:32]


def read_bytes(path: Path, limit: int = limits.NOTE_BYTES) -> bytes:
    """A regular file's bytes. A missing file raises `FileNotFoundError`, since callers often expect that."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not a regular file.", remedy="Name a file instead.")
        if status.st_size > limit:
            raise LimitError(
                f"{path} is larger than the limit of {limit // limits.MIB} MiB.", remedy="Split it."
            )
        return path.read_bytes()
    except FileNotFoundError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}.", remedy="Check its path and permissions."
        ) from error


def read_piped(pipe: BinaryIO) -> bytes:
    """One byte more than a transcript may have, so that its reader can tell that it is too large."""
    return pipe.read(limits.DOCUMENT_BYTES + 1)


@contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """Turn the system's refusal to change `path` into a `WriteError`."""
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Check that its folder exists and is writable.")
        raise WriteError(f"Cannot write {path}: {error.strerror or error}.", remedy=remedy) from error


def private_folder(path: str | Path) -> Path:
    """Create `path`, and any missing parents, for this user alone."""
    with writing(path):
        locations.make_private(str(path))
    return Path(path)


def write_atomically(path: str | Path, data: bytes, *, mode: int | None = None) -> None:
    """Create or replace a file, whole or not at all. A file keeps its mode, and a symlink its place."""
    path = Path(os.path.realpath(path))
    with writing(path):
        if mode is None and path.exists():
            mode = stat.S_IMODE(path.stat().st_mode)
        with _temporary_beside(path, data, mode) as temporary:
            os.replace(temporary, path)


def create_atomically(path: Path, data: bytes, *, mode: int | None = None) -> bool:
    """Create a file, whole or not at all. Returns false, and changes nothing, if the name is taken."""
    with writing(path), _temporary_beside(path, data, mode) as temporary:
        try:
            os.link(temporary, path)
        except FileExistsError:
            return False
        except OSError as error:
            # FAT and some network drives have no hard links; there the caller's lock has to do.
            if error.errno not in (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS):
                raise
            if os.path.lexists(path):
                return False
            os.rename(temporary, path)
    return True


def remove(path: Path) -> None:
    with writing(path):
        path.unlink(missing_ok=True)


def remove_leftovers(folder: Path, older_than: float = 0) -> None:
    """Delete the temporary files that a killed writer left in `folder`."""
    for leftover in folder.glob(f"{TEMPORARY_PREFIX}*"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime >= older_than:
                leftover.unlink()


@contextmanager
def _temporary_beside(path: Path, data: bytes, mode: int | None) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(TEMPORARY_PREFIX + os.urandom(8).hex())
    try:
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else mode)
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if mode is not None:
                with suppress(PermissionError):  # FAT has no modes
                    os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()
    _flush_folder(path.parent)


def _flush_folder(folder: Path) -> None:
    with suppress(OSError):  # not every file system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def locked(path: str | Path, *, wait: float = 60, what: str = "this kiln") -> Iterator[None]:
    """Exclude other processes and threads. The system releases the lock when its holder dies.

    Not re-entrant. Raises `BusyError` after `wait` seconds; a negative `wait` has no end.
    """
    from filelock import FileLock, Timeout

    private_folder(Path(path).parent)
    lock = FileLock(path, mode=0o600, thread_local=False)
    with writing(path):
        try:
            lock.acquire(timeout=wait, poll_interval=0.01)
        except Timeout:
            raise BusyError(
                f"Another reflect process is using {what}.", remedy="Try again when it is done."
            ) from None
    try:
        yield
    finally:
        lock.release()

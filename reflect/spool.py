"""Work that hooks leave for the worker, one file a job. This is on the hook's path, so it imports little."""

import fcntl
import json
import os
import sys
import time

from reflect import agents, locations

SESSION, SWEEP = "session", "sweep"
# A worker of version 0.1 that is still running would take newer jobs, fail on the newer ledger and drop them.
_ENDING, _OLDER_ENDING = ".job", ".json"
_SIGNATURE_BYTES = 12  # the lock holds the id of its holder
# They move the agents' folders, or choose what is run and where it connects. None holds a key.
_PLACES = ("PATH", "CRUCIBLE_KILN", *agents.HOME_VARIABLES)
_SERVERS = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL")
_KEYS = ("KEY", "TOKEN", "SECRET", "PASSWORD")  # no setting ends so, but a variable that one names may
# Inside a git hook these tie every git command to that commit.
_GIT_STATE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


def folder() -> str:
    """Where the jobs wait."""
    return os.path.join(locations.state_folder(), "queue")


def work_variables() -> dict[str, str]:
    """The part of the environment that must go along when work is done later, by another process."""
    return {
        name: locations.absolute(value) if value and name.endswith("_KILN") else value
        for name, value in os.environ.items()
        if (name.startswith("REFLECT_") and not name.endswith(_KEYS)) or name in _PLACES or name in _SERVERS
    }


def add(
    kind: str, kiln: str, *, agent: str, session: str, transcript: str, cwd: str, named: str | None = None
) -> None:
    """Queue a job. `kiln` keeps its record, and `named` is the kiln that the hook was told to use."""
    job = {
        "kind": kind,
        "kiln": kiln,
        "agent": agent,
        "session": session,
        "transcript": transcript,
        "folder": cwd,
        "variables": work_variables() | ({"REFLECT_KILN": named} if named else {}),
        "at": time.time(),
    }
    locations.make_private(folder())
    path = os.path.join(folder(), f"{time.time_ns()}-{os.getpid()}")
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(json.dumps(job).encode())
    os.rename(path, path + _ENDING)


def jobs() -> list[str]:
    """The queued files, oldest first."""
    names = os.listdir(folder()) if os.path.isdir(folder()) else []
    return [os.path.join(folder(), name) for name in sorted(names) if name.endswith((_ENDING, _OLDER_ENDING))]


def claim() -> int | None:
    """The descriptor of the worker's lock, or None if it is held. It is freed when its holder dies."""
    locations.make_private(locations.state_folder())
    lock = os.open(_lock_file(), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    _sign(lock, os.getpid())
    return lock


def worker() -> int | None:
    """The process id of the worker, or None if there is none. It is 0 for one of version 0.1."""
    if not os.path.exists(_lock_file()):
        return None
    if (lock := claim()) is not None:
        _sign(lock, 0)
        os.close(lock)
        return None
    signature = locations.read_start(_lock_file(), _SIGNATURE_BYTES).strip()
    return int(signature) if signature.isdigit() else 0


def _lock_file() -> str:
    return os.path.join(locations.state_folder(), "worker.lock")


def _sign(lock: int, holder: int) -> None:
    os.pwrite(lock, str(holder).encode().ljust(_SIGNATURE_BYTES), 0)


def wake_worker() -> None:
    """Start the worker unless there is one. It inherits the lock, so fifty callers start one process."""
    if (claimed := claim()) is None:
        return
    lock = fcntl.fcntl(claimed, fcntl.F_DUPFD, 3)  # inheritable, and clear of a closed stdin or stdout
    os.close(claimed)
    environment = {name: value for name, value in os.environ.items() if name not in _GIT_STATE}
    flags = "-EP" if sys.flags.ignore_environment else "-P"
    try:
        os.chdir(locations.state_folder())  # a project's own `json.py` must not be within reach
        _close_inherited(lock)
        started = os.posix_spawn(
            sys.executable,
            [sys.executable, flags, "-m", "reflect.sweep.worker", str(lock)],
            environment,
            file_actions=[(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)],
            setsid=True,
        )
        _sign(lock, started)
    finally:
        os.close(lock)


def _close_inherited(lock: int) -> None:
    """An agent waits for every pipe that it gave the hook, so the worker must hold none."""
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > 2 and descriptor != lock and os.path.exists(f"/dev/fd/{descriptor}"):
            os.set_inheritable(descriptor, False)

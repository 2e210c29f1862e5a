"""Running one command in a forked process, with a fault."""

import ctypes
import itertools
import json
import os
import resource
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reflect.cli.app import main

# Calls that change a file or a database. A kill lands just before or just after one of them.
_WRITES = {"execute", "executemany", "executescript", "commit", "fsync", "link", "replace", "rename"}
_WRITES |= {"unlink", "rmdir", "mkdir", "flush", "flock", "upsert", "delete", "create_collection", "bind"}
_OWNERS = {"posix", "fcntl", "Connection", "Cursor", "BufferedWriter", "Bindings", "socket"}
_CRASH = 70


@dataclass
class Result:
    status: int  # negative for a signal
    stdout: str
    stderr: str
    seconds: float
    writes: int

    @property
    def killed(self):
        return self.status == -signal.SIGKILL

    def json(self):
        assert self.status == 0, self.stderr
        return json.loads(self.stdout)


@dataclass
class Fault:
    kill_at_write: int | None = None
    kill_after: float | None = None  # seconds; this reaches into native code too
    file_size: int | None = None  # no file can grow past this, as on a full disk
    read_only: Path | None = None


def run(
    scratch: Path,
    arguments,
    fault: Fault | None = None,
    alongside: Callable[[], None] | None = None,
    *,
    variables=(),
):
    """Forking saves the imports, which would otherwise be where nearly every kill lands.

    `alongside` runs in a thread of the same process, which ends cleanly when it returns.
    """
    fault = fault or Fault()
    pipes = [os.pipe() for _ in range(3)]
    if fault.read_only:
        mode = fault.read_only.stat().st_mode
        fault.read_only.chmod(0o500)
    start = time.monotonic()
    if not (child := os.fork()):
        os.environ.update(variables)
        _child(scratch, [str(word) for word in arguments], fault, alongside, [write for _, write in pipes])
    for _, write in pipes:
        os.close(write)
    timer = threading.Timer(
        120 if fault.kill_after is None else fault.kill_after, os.kill, (child, signal.SIGKILL)
    )
    timer.start()
    stdout, stderr, writes = (_drain(read) for read, _ in pipes)
    timer.cancel()
    timer.join()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if fault.read_only and fault.read_only.exists():
        fault.read_only.chmod(mode)
    return Result(status, stdout, stderr, time.monotonic() - start, int(writes or 0))


def _drain(descriptor):
    with open(descriptor, errors="replace") as pipe:
        return pipe.read()


def _child(scratch, arguments, fault, alongside, pipes):
    status, writes = _CRASH, itertools.count(1)
    try:
        os.chdir(scratch)
        os.dup2(pipes[0], 1)
        os.dup2(pipes[1], 2)
        sys.stdout, sys.stderr = (os.fdopen(descriptor, "w", closefd=False) for descriptor in (1, 2))
        _apply(fault, writes)
        if alongside:
            threading.Thread(
                target=lambda: (alongside(), os.kill(os.getpid(), signal.SIGTERM)), daemon=True
            ).start()
        main(arguments)
    except SystemExit as ended:
        status = ended.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.setprofile(None)
        sys.stdout.flush()
        sys.stderr.flush()
        os.write(pipes[2], str(next(writes) - 1).encode())
        os._exit(status)


def _apply(fault, writes):
    def watch(frame, event, function):
        if event in ("c_call", "c_return") and function.__name__ in _WRITES:
            owner = getattr(function.__self__, "__name__", type(function.__self__).__name__)
            if owner in _OWNERS and next(writes) == fault.kill_at_write:
                os.kill(os.getpid(), signal.SIGKILL)

    if fault.file_size is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (fault.file_size, fault.file_size))
    if fault.read_only and os.geteuid() == 0:
        _drop_capabilities()
    if fault.kill_at_write is not None:
        threading.setprofile(watch)
        sys.setprofile(watch)


def _drop_capabilities():
    """Without them, root obeys a folder's mode like anyone else."""
    version_3, this_process = 0x20080522, 0
    header, nothing = (ctypes.c_uint32 * 2)(version_3, this_process), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None).capset(header, nothing):
        raise OSError("cannot drop root's capabilities")

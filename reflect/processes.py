"""The one way to run somebody else's command: with a time limit, bounded output and nothing left behind."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from reflect import limits, text
from reflect.errors import SettingError

OUTPUT_BYTES = 4 * limits.MIB  # of each stream; past that, its start and its end are kept
_CHUNK = 65536
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5
# Stays in our process group, and ends the command's group when Ctrl-C comes or its input closes. That
# covers what `finally` cannot: a command run from another thread, and our own sudden death.
_GUARD = "trap : INT TERM HUP; read -r _; kill -s KILL -- -$0"


@dataclass(frozen=True)
class Finished:
    status: int  # negative when a signal ended the command
    stdout: str
    stderr: str
    timed_out: bool
    flooded: bool = False  # it was ended for printing too much

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and not self.timed_out


def run(
    argv: Sequence[str],
    *,
    stdin: str = "",
    timeout: float,
    cwd: Path | str | None = None,
    env: Mapping[str, str | None] | None = None,
    cancelled: threading.Event | None = None,
    end_flood: bool = False,
) -> Finished:
    """Run `argv` without a shell; `env` changes our environment, where None unsets a variable.

    Its process group ends with it. Another thread may set `cancelled`, which has the effect of a time-out.
    With `end_flood`, so has more than `OUTPUT_BYTES` on stdout.
    """
    cancelled = cancelled or threading.Event()
    deadline = time.monotonic() + timeout
    stdout, stderr = _Output(cancelled if end_flood else None), _Output(None)
    with _start(argv, cwd, env) as process, _group_ended_afterwards(process):
        data = text.well_formed(stdin).encode()
        in_time = _exchange(process, data, stdout, stderr, deadline, cancelled)
    return Finished(
        process.returncode, stdout.text(), stderr.text(), not in_time, end_flood and stdout.is_cut
    )


class _Output:
    def __init__(self, flooded: threading.Event | None) -> None:
        self._flooded = flooded
        self._kept = bytearray()
        self._dropped = 0

    @property
    def is_cut(self) -> bool:
        return self._dropped > 0

    def read(self, descriptor: int) -> bool:
        chunk = os.read(descriptor, _CHUNK)
        self._kept += chunk
        if (excess := len(self._kept) - OUTPUT_BYTES) > 0:
            del self._kept[OUTPUT_BYTES // 2 : OUTPUT_BYTES // 2 + excess]
            self._dropped += excess
            if self._flooded:
                self._flooded.set()
        return bool(chunk)

    def text(self) -> str:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return text.decode(bytes(self._kept[: OUTPUT_BYTES // 2] + gap + self._kept[OUTPUT_BYTES // 2 :]))


def _start(
    argv: Sequence[str], cwd: Path | str | None, env: Mapping[str, str | None] | None
) -> subprocess.Popen[bytes]:
    if not argv:
        raise SettingError("The command is empty.", remedy="Name a program to run.")
    try:
        return subprocess.Popen(
            argv,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env={name: value for name, value in {**os.environ, **(env or {})}.items() if value is not None},
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise SettingError(
            f"Cannot run `{argv[0]}`: {error}.", remedy="Check its name, its mode and PATH."
        ) from error


@contextmanager
def _group_ended_afterwards(process: subprocess.Popen[bytes]) -> Iterator[None]:
    guard = ["/bin/sh", "-c", _GUARD, str(process.pid)]
    try:
        with subprocess.Popen(
            guard, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ):
            try:
                yield
            finally:
                _signal_group(process, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_GRACE_SECONDS)
    finally:
        _signal_group(process, signal.SIGKILL)


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)


def _exchange(
    process: subprocess.Popen[bytes],
    data: bytes,
    stdout: _Output,
    stderr: _Output,
    deadline: float,
    cancelled: threading.Event,
) -> bool:
    """Feed and read the command until it exits. Returns false if the deadline came first."""
    assert process.stdin and process.stdout and process.stderr
    unsent = memoryview(data)
    os.set_blocking(process.stdin.fileno(), False)
    with selectors.DefaultSelector() as pipes:
        pipes.register(process.stdin, selectors.EVENT_WRITE)
        pipes.register(process.stdout, selectors.EVENT_READ, stdout)
        pipes.register(process.stderr, selectors.EVENT_READ, stderr)
        while pipes.get_map() and time.monotonic() < deadline and not cancelled.is_set():
            # A child of the command may hold the pipes open, so they are not awaited after its exit.
            if exited := process.poll() is not None:
                deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
            ready = pipes.select(0 if exited else _POLL_SECONDS)
            if exited and not ready:
                break
            for pipe, _ in ready:
                if pipe.data:
                    if not pipe.data.read(pipe.fd):
                        pipes.unregister(pipe.fileobj)
                elif not (unsent := _feed(process.stdin, unsent)):
                    pipes.unregister(process.stdin)
                    process.stdin.close()
    while process.poll() is None and time.monotonic() < deadline and not cancelled.is_set():
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
    return process.returncode is not None


def _feed(pipe: IO[bytes], unsent: memoryview) -> memoryview:
    try:
        return unsent[pipe.write(unsent[:_CHUNK]) or 0 :]
    except BrokenPipeError:
        return unsent[:0]

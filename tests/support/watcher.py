"""A real watcher in a process of its own."""

import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager

from reflect import wire
from reflect.retrieval import remote
from tests.support.command import REFLECT, eventually


def ready(kiln):
    """The watcher's description of itself, once it answers and has made its first pass."""
    return eventually(lambda: (answer := remote.ping(kiln)) and answer["warm"] and answer)


@contextmanager
def watching(kiln, *arguments, env=None, command=(REFLECT,)):
    """Yields the process once it is ready, and ends it afterwards. It must not have printed a traceback."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [*command, "watch", "--kiln", str(kiln.root), *arguments],
            env=os.environ | (env or {}),
            stdout=log,
            stderr=log,
        )
        try:
            eventually(
                lambda: process.poll() is not None or (remote.ping(kiln) or {}).get("pid") == process.pid
            )
            if process.poll() is None:
                ready(kiln)
            yield process
        finally:
            process.terminate()
            process.send_signal(signal.SIGCONT)
            process.wait(60)
            log.seek(0)
            printed = log.read()
        assert "Traceback" not in printed, printed


def ask(kiln, op, **fields):
    """What the hook would be told."""
    request = {"op": op, "cwd": os.getcwd(), "session": os.urandom(4).hex(), **fields}
    return wire.ask(str(kiln.root), request, 30)

"""Starting a background watcher. A hook calls this, so it imports little and waits for nothing."""

import fcntl
import os
import sys

from reflect import locations, wire


def start_background(root: str) -> None:
    """Start one unless one is running or starting. If it cannot start, hooks answer from keywords."""
    try:
        folder = locations.kiln_cache_folder(root)
        locations.make_private(folder)
        lock = os.open(os.path.join(folder, wire.LAUNCH_LOCK), os.O_CREAT | os.O_RDWR, 0o600)
        try:
            # The watcher inherits this lock, so it is held from before its start until its end.
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _spawn(root, folder, lock)
        finally:
            os.close(lock)
    except OSError:
        return


def _spawn(root: str, folder: str, lock: int) -> None:
    import subprocess

    log = os.open(os.path.join(folder, "watch.log"), os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600)
    try:
        subprocess.Popen(
            [sys.executable, "-P", "-m", "reflect", "watch", "--background", "--kiln", root],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock],
            cwd=os.sep,  # so that it keeps no drive from being unmounted
            start_new_session=True,
        )
    finally:
        os.close(log)

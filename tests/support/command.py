"""Running the real command in a process of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

REFLECT = str(Path(sys.executable).with_name("reflect"))


class Command:
    def __call__(self, *arguments, stdin="", status=0, env=None, cwd=None):
        """Run `reflect ARGUMENTS` and check its exit status, unless `status` is None."""
        done = subprocess.run(
            [REFLECT, *map(str, arguments)],
            input=stdin,
            env=os.environ | (env or {}),
            cwd=cwd,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


def eventually(condition, seconds=60):
    """Wait for a truthy result. The deadline only stops a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result

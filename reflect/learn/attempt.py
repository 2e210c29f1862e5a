"""One run of an agent, and the check that judges it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reflect import markers, processes
from reflect.errors import SettingError
from reflect.kiln.outgoing import cleared_text
from reflect.processes import Finished
from reflect.transcripts.tools import shorten


@dataclass(frozen=True)
class Attempt:
    agent: Finished
    check: Finished

    @property
    def passed(self) -> bool:
        """The check alone decides: an agent may do the work and then hang, or exit 0 having done none."""
        return self.check.succeeded


def require_command(agent: Sequence[str]) -> None:
    if isinstance(agent, str) or not agent or not agent[0]:
        raise SettingError(
            "The agent's command must be a program and its arguments.", remedy="Give them after `--`."
        )


def attempt(
    agent: Sequence[str],
    prompt: Sequence[str],
    check: str,
    *,
    folder: Path,
    timeout: float,
    cancelled: threading.Event | None = None,
) -> Attempt:
    """`prompt` is the parts of the agent's input. The marks keep hooks and sweeps away from this run."""
    stdin = "\n\n".join([*filter(None, prompt), markers.OWN_RUN]) + "\n"
    run = partial(processes.run, timeout=timeout, cwd=folder, cancelled=cancelled)
    ran = run(agent, stdin=stdin, env={markers.OWN_RUN_VARIABLE: "1", "PWD": str(folder)})
    return Attempt(ran, run(["/bin/sh", "-c", check], env={"PWD": str(folder)}))


def ending(finished: Finished) -> str:
    return "timed out" if finished.timed_out else f"exited with status {finished.status}"


def printed(finished: Finished, length: int) -> str:
    """Both ends of what a command printed, redacted. Neither stream crowds the other out."""
    streams = [stream for stream in (finished.stdout, finished.stderr) if stream.strip()]
    return cleared_text("\n".join(shorten(stream, length // len(streams)) for stream in streams))

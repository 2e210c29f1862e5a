"""Our line in the user's crontab."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from reflect import spool
from reflect.errors import HookError
from reflect.hooks import launcher
from reflect.hooks.target import Edit
from reflect.redact import secrets_in

_SCHEDULE = "17 * * * *"
_MARK = " # added by reflect hooks install"
_FIELDS = 5
_ALSO_KEPT = ("HOME", "HF_HUB_OFFLINE", "HF_ENDPOINT", "SSL_CERT_FILE", "HTTPS_PROXY", "NO_PROXY", "LANG")


class Crontab:
    place = "your crontab"

    def commands(self) -> list[str]:
        lines = [line for line in _read().split("\n") if _is_ours(line) and not line.startswith("#")]
        return [line.split(None, 1 if line[0] == "@" else _FIELDS)[-1].replace("\\%", "%") for line in lines]

    def is_outdated(self) -> bool:
        return False

    def with_ours(self, kiln: Path | None) -> Edit:
        before = _read()
        command = shlex.join(launcher.sweep_command(kiln)) + _MARK
        if self.commands() == [command]:  # the person may have changed its schedule
            return Edit(before, before)
        others = self.without_ours().after or ""
        separator = "\n" if others and not others.endswith("\n") else ""
        # To cron a bare percent sign ends the command.
        line = f"{_SCHEDULE} {command}".replace("%", "\\%")
        return Edit(before, f"{others}{separator}{line}\n", "It sweeps once an hour.")

    def without_ours(self) -> Edit:
        before = _read()
        return Edit(before, "\n".join(line for line in before.split("\n") if not _is_ours(line)))

    def apply(self, edit: Edit) -> None:
        done = _crontab("-", edit.after or "")
        if done.returncode:
            raise _failed(done)


def variables() -> dict[str, str]:
    """What a scheduler's bare environment lacks, as it is now. Keys are never kept."""
    wanted = spool.work_variables() | {name: os.environ[name] for name in _ALSO_KEPT if name in os.environ}
    return {
        name: value
        for name, value in wanted.items()
        if name.isidentifier() and (name == "PATH" or os.path.exists(value) or not secrets_in(value))
    }


def _is_ours(line: str) -> bool:
    return line.rstrip().endswith(_MARK)


def _read() -> str:
    done = _crontab("-l")
    complaint = os.fsdecode(done.stderr).lower()
    # Any other failure must not be taken for an empty table, which we would then write over the real one.
    if (
        done.returncode
        and complaint.strip()
        and "no crontab" not in complaint
        and "no such file" not in complaint
    ):
        raise _failed(done)
    return "" if done.returncode else os.fsdecode(done.stdout)


def _crontab(option: str, table: str = "") -> subprocess.CompletedProcess[bytes]:
    if not (program := shutil.which("crontab")):
        raise HookError(
            "There is no `crontab` on PATH.", remedy="Install cron, or schedule `reflect sweep --unattended`."
        )
    try:
        # Bytes, since another line of the table need not be UTF-8.
        return subprocess.run(
            [program, option],
            input=os.fsencode(table),
            env=os.environ | {"LC_ALL": "C"},
            capture_output=True,
            timeout=30,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HookError(f"Cannot run {program}: {error}.", remedy="Check that `crontab -l` works.") from error


def _failed(done: subprocess.CompletedProcess[bytes]) -> HookError:
    said = done.stderr.decode(errors="replace").strip()
    return HookError(
        f"`crontab` failed: {said or 'no message'}. Nothing was changed.",
        remedy="Check that you may use cron.",
    )

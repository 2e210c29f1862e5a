"""An hourly sweep from the system's own scheduler: a launchd agent, or a systemd user timer."""

import os
import plistlib
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from reflect import files, locations, processes
from reflect.errors import HookError
from reflect.hooks import launcher
from reflect.hooks.target import Edit
from reflect.text import clip, decode, squeeze

_PATIENCE = 30
_REMARK = "It sweeps once an hour."
_LABEL = "reflect.sweep"
_SERVICE_NAME, _TIMER_NAME = "reflect-sweep.service", "reflect-sweep.timer"
_HEADING = "# Written by `reflect hooks install systemd`.\n"
# systemd refuses some characters in a program's path, but none in an argument.
_SERVICE = """\
[Unit]
Description=Review finished coding sessions

[Service]
Type=oneshot
Nice=5
ExecStart=/bin/sh {arguments}
"""
_TIMER = """\
[Unit]
Description=Review finished coding sessions once an hour

[Timer]
OnCalendar=hourly
RandomizedDelaySec=15min
Persistent=true

[Install]
WantedBy=timers.target
"""


class Launchd:
    def __init__(self) -> None:
        self._path = Path.home() / "Library/LaunchAgents" / f"{_LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"
        self.place = str(self._path)

    def commands(self) -> list[str]:
        words = self._job().get("ProgramArguments")
        return [shlex.join(map(str, words))] if isinstance(words, list) else []

    def is_outdated(self) -> bool:
        return False

    def is_running(self) -> bool:
        return _run("launchctl", "print", f"{self._domain}/{_LABEL}").succeeded

    def with_ours(self, kiln: Path | None) -> Edit:
        # The person may have changed its schedule.
        job = self._job() or {"Label": _LABEL, "StartInterval": 3600, "ProcessType": "Background"}
        after = plistlib.dumps(job | {"ProgramArguments": launcher.sweep_command(kiln)}).decode()
        return Edit(_read(self._path) if self.is_running() else None, after, _REMARK)

    def without_ours(self) -> Edit:
        return Edit(_read(self._path), None)

    def apply(self, edit: Edit) -> None:
        if shutil.which("launchctl") and self.is_running():
            _require("launchctl", "bootout", f"{self._domain}/{_LABEL}")
        if edit.after is None:
            files.remove(self._path)
            return
        is_new = not self._path.exists()
        files.write_atomically(self._path, edit.after.encode(), mode=0o644)
        try:
            _require("launchctl", "enable", f"{self._domain}/{_LABEL}")
            _require("launchctl", "bootstrap", self._domain, self.place)
        except HookError:
            if is_new:
                files.remove(self._path)
            raise

    def _job(self) -> dict[str, object]:
        with suppress(FileNotFoundError, ValueError, TypeError, ExpatError):
            return dict(plistlib.loads(files.read_bytes(self._path)))
        return {}


class Systemd:
    def __init__(self) -> None:
        folder = Path(locations.user_config_file()).parents[1] / "systemd/user"
        self._service, self._timer = folder / _SERVICE_NAME, folder / _TIMER_NAME
        self.place = str(self._service)

    def commands(self) -> list[str]:
        lines = (_read(self._service) or "").splitlines() if self._is_ours() else []
        started = (line.removeprefix("ExecStart=") for line in lines if line.startswith("ExecStart="))
        return [line.replace("%%", "%").replace("$$", "$") for line in started]

    def is_outdated(self) -> bool:
        return False

    def is_running(self) -> bool:
        return all(
            _run("systemctl", "--user", ask, _TIMER_NAME).succeeded for ask in ("is-enabled", "is-active")
        )

    def with_ours(self, kiln: Path | None) -> Edit:
        if self._service.exists() and not self._is_ours():
            raise HookError(f"{self._service} is not ours, so it was left as it is.", remedy="Rename it.")
        after = _HEADING + _SERVICE.format(arguments=" ".join(map(_quoted, launcher.sweep_command(kiln))))
        remark = f"{_REMARK} While you are logged out it runs only after `loginctl enable-linger`."
        return Edit(_read(self._service) if self.is_running() else None, after, remark)

    def without_ours(self) -> Edit:
        before = _read(self._service)
        return Edit(before, None if self._is_ours() else before)

    def apply(self, edit: Edit) -> None:
        if edit.after is None:
            self._remove()
            return
        is_new = not self._service.exists()
        files.write_atomically(self._service, os.fsencode(edit.after))
        if not self._timer.exists():  # the person may have changed its schedule
            files.write_atomically(self._timer, (_HEADING + _TIMER).encode())
        try:
            _require("systemctl", "--user", "daemon-reload")
            _require("systemctl", "--user", "enable", "--now", _TIMER_NAME)
        except HookError:
            if is_new:
                self._remove()
            raise

    def _remove(self) -> None:
        """The files go even where systemd cannot be reached, as over ssh or in a container."""
        with suppress(HookError):
            _run("systemctl", "--user", "disable", "--now", _TIMER_NAME)
            _run("systemctl", "--user", "stop", _SERVICE_NAME)
        for path in (self._timer.parent / "timers.target.wants" / _TIMER_NAME, self._timer, self._service):
            files.remove(path)
        with suppress(HookError):
            _run("systemctl", "--user", "daemon-reload")

    def _is_ours(self) -> bool:
        return (_read(self._service) or "").startswith(_HEADING)


def _quoted(word: str) -> str:
    """systemd has quoting rules of its own, and expands both % and $."""
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("$", "$$")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def _read(path: Path) -> str | None:
    return decode(files.read_bytes(path)) if path.exists() else None


def _run(name: str, *arguments: str) -> processes.Finished:
    if not (program := shutil.which(name)):
        raise HookError(f"There is no `{name}` on PATH.", remedy="Use `reflect hooks install cron` here.")
    return processes.run([program, *arguments], timeout=_PATIENCE)


def _require(name: str, *arguments: str) -> None:
    if not (done := _run(name, *arguments)).succeeded:
        said = clip(squeeze(done.stderr), 300).rstrip(".") or "no message"
        raise HookError(
            f"`{shlex.join([name, *arguments])}` failed: {said}.",
            remedy="Run this in your own login session, or use `reflect hooks install cron`.",
        )

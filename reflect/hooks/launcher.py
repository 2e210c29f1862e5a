"""The small script that every installed hook runs. It alone knows where the interpreter is.

Settings files therefore hold nothing of this machine, and an upgrade changes none of them.
"""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from reflect import agents, files, locations, log
from reflect.errors import HookError
from reflect.hooks.adapters import adapter_for

HOOKS, CRON = "launcher", "cron-launcher"
# An agent that starts from a desktop, or that cleans its hooks' environment, lacks these.
_FOLDERS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "HF_HOME", "HF_HUB_CACHE")
_WARNING = (
    "reflect has moved or was removed, so its hooks do nothing. "
    "Run `reflect doctor --fix`, or `reflect hooks uninstall`."
)
# -E and -P keep a project's own `reflect` folder or `json.py` from being imported.
_SCRIPT = """\
#!/bin/sh
# Written by `reflect hooks install`. `reflect doctor --fix` writes it again.
# reflect:begin variables
{variables}
# reflect:end variables
python={python}
if [ -x "$python" ]; then
    "$python" -EP -c 'try: from reflect.__main__ import main
except ImportError: raise SystemExit(127)
main()' "$@"
    status=$?
    [ $status = 127 ] || {{ [ "$1" = hook ] && exit 0; exit $status; }}
fi
if [ ! -e "$0.warned" ]; then
    warning={warning}
    (umask 077; : >"$0.warned"; echo "$warning" >>{log}) 2>/dev/null
    echo "$warning" >&2
    case "$2" in {listening}) echo "{{\\"systemMessage\\": \\"$warning\\"}}" ;; esac
fi
exit 0
"""
_VARIABLES = re.compile(r"^# reflect:begin variables\n(.*?)\n# reflect:end variables$", re.S | re.M)
# Version 0.1 wrote no markers. Its variables stand between the two opening comments and the interpreter.
_UNMARKED_VARIABLES = re.compile(r"\A#!.*\n#.*\n((?s:.*?))\npython=")


def path(name: str = HOOKS) -> Path:
    return Path(locations.data_folder(), name)


def write(name: str, fixed: Mapping[str, str]) -> bool:
    """Returns whether it changed. `fixed` variables override those that the script is run with."""
    defaults = {variable: os.environ[variable] for variable in _FOLDERS if os.environ.get(variable)}
    lines = [f'[ -n "${key}" ] || export {key}={shlex.quote(value)}' for key, value in defaults.items()]
    lines += [f"export {key}={shlex.quote(value)}" for key, value in sorted(fixed.items())]
    return _write(name, "\n".join(lines))


def repoint(name: str) -> bool:
    """Point it at this interpreter, and keep its variables. False if there is none to keep them from."""
    script = _read(name)
    if kept := _VARIABLES.search(script) or _UNMARKED_VARIABLES.search(script):
        _write(name, kept[1])
    return kept is not None


def is_working(name: str) -> bool:
    """As far as can be told without running it."""
    started = re.search(r"(?m)^python=(.*)$", _read(name))
    python = shlex.split(started[1])[0] if started else ""
    return (
        all(os.access(file, os.X_OK) for file in (python, path(name))) and not path(f"{name}.warned").exists()
    )


def _write(name: str, variables: str) -> bool:
    script = _SCRIPT.format(
        variables=variables,
        python=shlex.quote(sys.executable),
        warning=shlex.quote(_WARNING),
        listening=" | ".join(agent for agent in agents.WITH_HOOKS if adapter_for(agent).shows_messages),
        log=shlex.quote(log.path()),
    )
    files.private_folder(path(name).parent)
    files.private_folder(Path(log.path()).parent)
    files.remove(path(f"{name}.warned"))
    if script == _read(name) and os.access(path(name), os.X_OK):
        return False
    files.write_atomically(path(name), os.fsencode(script), mode=0o700)
    return True


def _read(name: str) -> str:
    return os.fsdecode(files.read_bytes(path(name))) if path(name).exists() else ""


def command(agent: str, *, kiln: Path | None, tracked: bool) -> str:
    """The line for a settings file. Any shell can run it, and without the launcher it does nothing."""
    home = os.path.expanduser("~")
    if path().is_relative_to(home):
        launcher = f'"$HOME"/{shlex.quote(str(path().relative_to(home)))}'
    else:
        launcher = f'"$XDG_DATA_HOME"/reflect/{HOOKS}' if tracked else shlex.quote(str(path()))
    option = f" --kiln {shlex.quote(str(kiln))}" if kiln and not tracked else ""
    script = f'reflect={launcher}; [ ! -x "$reflect" ] || exec "$reflect" hook {agent}{option}'
    return _one_line(f"/bin/sh -c {shlex.quote(script)}")


def kiln_in(line: str) -> Path | None:
    """The kiln that a line from `command` is tied to."""
    with suppress(ValueError, IndexError):
        words = shlex.split(shlex.split(line)[2])
        return Path(words[words.index("--kiln") + 1])
    return None


def sweep_command(kiln: Path | None) -> list[str]:
    """What a scheduler runs."""
    words = [str(path(CRON)), "sweep", "--unattended", *(["--kiln", str(kiln)] if kiln else [])]
    return list(map(_one_line, words))


def _one_line(line: str) -> str:
    if "\n" in line or "\r" in line:
        raise HookError("A hook cannot name a path that holds a line break.", remedy="Rename that folder.")
    return line

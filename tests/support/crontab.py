"""Stand-ins for `crontab`, `systemctl` and `launchctl`, first on PATH, so no test reaches the real ones."""

import os
import shlex

import pytest

_SCRIPT = """\
#!/bin/sh
table={table}
case "$1" in
-l) [ -f "$table" ] || {{ echo "no crontab for test" >&2; exit 1; }}; /bin/cat "$table" ;;
-r) /bin/rm "$table" ;;
-) /bin/cat >"$table" ;;
*) echo "usage: crontab -l | -r | -" >&2; exit 2 ;;
esac
"""
# It logs each call beside itself, and keeps one bit: whether the job is scheduled.
_SCHEDULER = """\
#!/bin/sh
echo "$*" >>"$0.log"
[ ! -e "$0.broken" ] || { echo "Failed to connect to bus" >&2; exit 1; }
[ "$1" != --user ] || shift
case "$1 $2" in
"enable --now") : >"$0.on" ;;
bootstrap*) [ -f "$3" ] && [ ! -e "$0.on" ] && : >"$0.on" ;;
disable* | bootout*) /bin/rm "$0.on" ;;
is-* | print*) [ -e "$0.on" ] ;;
esac
"""


@pytest.fixture(autouse=True)
def crontab(tmp_path_factory, monkeypatch):
    """The file that holds the stand-in's table. It does not exist until something is installed."""
    folder = tmp_path_factory.mktemp("cron")
    program = folder / "crontab"
    program.write_text(_SCRIPT.format(table=shlex.quote(str(folder / "table"))))
    program.chmod(0o755)
    for name in ("systemctl", "launchctl"):
        (folder / name).write_text(_SCHEDULER)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder / "table"

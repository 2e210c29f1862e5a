"""A stand-in `crontab`, first on PATH, so that no test can reach the real one."""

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


@pytest.fixture(autouse=True)
def crontab(tmp_path_factory, monkeypatch):
    """The file that holds the stand-in's table. It does not exist until something is installed."""
    folder = tmp_path_factory.mktemp("cron")
    program = folder / "crontab"
    program.write_text(_SCRIPT.format(table=shlex.quote(str(folder / "table"))))
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder / "table"

"""The entry point. `hook` is handed over before typer is imported, since it runs at every prompt."""

import os
import sys


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # notes and their names are not
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "reflect", *sys.argv[1:]])
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from reflect.triggers.hook import main as run_hook

        run_hook(sys.argv[2:])
    else:
        from reflect.cli.app import main as run_command

        run_command(sys.argv[1:])


if __name__ == "__main__":
    main()

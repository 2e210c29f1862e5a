"""The entry point. `hook` is handed over before typer is imported, since it runs at every prompt."""

import os
import sys


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # notes and their names are not
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "reflect", *sys.argv[1:]])
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from reflect.hooks.entry import main as run_hook

        run_hook(sys.argv[2:])
    else:
        _run_command(sys.argv[1:])


def _run_command(arguments: list[str]) -> None:
    """What the imports make lives to the end, so searching it for garbage is time lost."""
    import gc

    gc.disable()
    from reflect.cli.app import main as run_command

    gc.freeze()
    gc.enable()
    try:
        run_command(arguments)
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()

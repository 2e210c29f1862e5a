"""Writes the files that follow from the command line: `make generated`."""

from pathlib import Path

from scripts import completions
from scripts.command_tree import Command, command_tree

ROOT = Path(__file__).parent.parent
_EVERYWHERE = ("--kiln", "--json")
_INTRODUCTION = """\
# Commands

<!-- Written by `make generated`. -->

Unless noted, each command takes `--kiln DIR` and `--json`. With `--json`, stdout is one JSON value, progress
goes to stderr, and a note's or proposal's path is relative to the kiln. A failure that leaves nothing else to
report prints `{"error": ..., "type": ...}`.

| Exit status | Meaning |
|---|---|
| 0 | Done. `reflect hook` always exits 0. |
| 1 | A failure, explained on stderr |
| 2 | A usage error |

For tab completion, proposal ids included, use the file for your shell from `completions/`:

| Shell | Step |
|---|---|
| bash | `source completions/reflect.bash` in `~/.bashrc` |
| zsh | Copy `completions/_reflect` into a folder on `$fpath` |
| fish | Copy `completions/reflect.fish` into `~/.config/fish/completions/` |
"""


def generated_files() -> dict[str, str]:
    tree = command_tree()
    sections = [_section(command) for command in tree.walk() if not command.children]
    return {
        "completions/reflect.bash": completions.bash(tree),
        "completions/_reflect": completions.zsh(tree),
        "completions/reflect.fish": completions.fish(tree),
        "docs/commands.md": "\n".join([_INTRODUCTION, *sections]),
    }


def _section(command: Command) -> str:
    usage = " ".join(["reflect", command.name, *(name for name, _ in command.arguments)])
    flags = {flag for option in command.options for flag in option.flags}
    lacks = " or ".join(f"`{flag}`" for flag in _EVERYWHERE if flag not in flags)
    rows = [(name, help_text) for name, help_text in command.arguments if help_text]
    rows += [
        (f"{', '.join(option.flags)} {option.value}".strip(), option.help)
        for option in command.options
        if option.flags[0] not in _EVERYWHERE
    ]
    table = [f"| `{_cell(name)}` | {_cell(help_text)} |" for name, help_text in rows]
    lines = [f"## `{usage}`", "", command.help + (f" It takes no {lacks}." if lacks else "")]
    return "\n".join(lines + (["", "| Option | Meaning |", "|---|---|", *table] if table else [])) + "\n"


def _cell(content: str) -> str:
    return content.replace("|", "\\|")


if __name__ == "__main__":
    for name, content in generated_files().items():
        (ROOT / name).write_text(content, encoding="utf-8")

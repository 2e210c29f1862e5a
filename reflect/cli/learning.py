"""What `trace`, `critique`, `retry` and `trial` share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from reflect import routing
from reflect.cli import output
from reflect.cli.options import kiln_from
from reflect.kiln.kiln import current_folder
from reflect.models.workspace import Workspace, no_kiln

AgentArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="AGENT",
        help="The agent's command, after `--`. It gets its prompt on stdin.",
        show_default=False,
    ),
]
TaskOption = Annotated[
    str, typer.Option("--task", metavar="TEXT", help="What is to be done.", show_default=False)
]
TimeoutOption = Annotated[
    float,
    typer.Option("--timeout", metavar="SECONDS", help="The limit for each run of the agent or the check."),
]


def workspace_from(path: Path | None, **settings: object) -> Workspace:
    """The kiln if there is one, and otherwise the user's own settings."""
    if path or routing.find_kiln(current_folder()):
        return kiln_from(path, **settings)
    workspace = no_kiln(**settings)
    for notice in workspace.notices:
        output.warn(notice)
    return workspace


def announce_stdin(source: str) -> None:
    if source == "-" and sys.stdin.isatty():
        output.note("Reading from the terminal. End with Ctrl-D.")


def announce_staged(proposal_id: str) -> None:
    output.note(f"Staged {proposal_id}. Decide on it with `reflect proposals review`.", "green")

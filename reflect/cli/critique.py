"""`reflect critique`."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.learning import TaskOption, announce_staged, announce_stdin, workspace_from
from reflect.cli.options import BaseUrlOption, JsonOption, KilnOption, ModelOption, ProviderOption, text_from
from reflect.learn.critique import run
from reflect.learn.critique.critic import Critique
from reflect.learn.critique.rubric import CRITERIA
from reflect.models.workspace import require_kiln


def critique(
    task: TaskOption,
    source: Annotated[str, typer.Argument(metavar="[FILE|-]", help="The output to judge.")] = "-",
    rubric: Annotated[
        list[str] | None,
        typer.Option(
            "--rubric",
            metavar="RUBRIC",
            help=f"{', '.join(CRITERIA)}, a file, or FILE.py:FUNCTION. Repeatable.",
        ),
    ] = None,
    threshold: Annotated[float, typer.Option(metavar="X", help="The score that passes, from 0 to 1.")] = 0.7,
    rounds: Annotated[int, typer.Option(metavar="N", help="How many revisions at most.")] = 1,
    learn: Annotated[bool, typer.Option("--learn", help="Stage what was learned.")] = False,
    critic: Annotated[
        str | None, typer.Option("--critic", metavar="NAME", help="The model that judges, if it is another.")
    ] = None,
    model: ModelOption = None,
    provider: ProviderOption = None,
    base_url: BaseUrlOption = None,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Judge an output, revise it if need be, and print the best version. Exits 1 unless that passed."""
    workspace = workspace_from(kiln, model=model, provider=provider, base_url=base_url, eval_model=critic)
    learner = require_kiln(workspace) if learn else None
    announce_stdin(source)
    with redirect_stdout(sys.stderr):  # whatever a rubric's function prints must stay out of the pipe
        result = run.critique(
            workspace, task, text_from(source), rubric=rubric or None, threshold=threshold, rounds=rounds
        )
    _report(result, threshold)
    try:
        if learner:
            proposal = run.propose_learning(learner, result)
            announce_staged(proposal.id)
            result = replace(result, proposal=proposal.id)
    finally:  # a failed write must not cost the revision
        _print(result, as_json)
    raise typer.Exit(0 if result.passed else 1)


def _report(result: Critique, threshold: float) -> None:
    for number, version in enumerate(result.versions):
        output.note(
            f"{f'Revision {number}' if number else 'Original'}: {version.score:.2f}. {version.reason}"
        )
    for notice in result.notices:
        output.warn(notice)
    if not result.passed:
        output.warn(f"Not passed: the best score, {result.score:.2f}, is below {threshold:g}.")


def _print(result: Critique, as_json: bool) -> None:
    if as_json:
        output.emit(result)
    elif sys.stdout.isatty():
        output.say(result.output.rstrip("\r\n"))
    else:  # the next program gets the text exactly
        sys.stdout.write(result.output)
        sys.stdout.flush()

"""`reflect trace`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from reflect import files
from reflect.cli import output
from reflect.cli.learning import announce_staged, announce_stdin, workspace_from
from reflect.cli.options import (
    BaseUrlOption,
    JsonOption,
    KilnOption,
    ModelOption,
    ProviderOption,
    kiln_from,
    stdin_bytes,
)
from reflect.errors import InputError
from reflect.kiln.kiln import Kiln
from reflect.models.workspace import require_kiln
from reflect.traces.evaluate import STRUCTURAL, Evaluation
from reflect.traces.labelled_steps import as_markup
from reflect.traces.propose import evaluate_trace, propose_trace, read_trace
from reflect.traces.trace import Trace

trace = typer.Typer(help="Extract and score the reasoning that solved a problem.", no_args_is_help=True)

_Source = Annotated[str, typer.Argument(metavar="[FILE|-]", help="Text, a transcript or a trace's JSON.")]
_Session = Annotated[
    str | None,
    typer.Option("--session", metavar="ID", help="Which of a file's sessions. The default is the last."),
]
_Propose = Annotated[bool, typer.Option("--propose", help="Stage the trace if it is good enough.")]
_Threshold = Annotated[
    float | None,
    typer.Option("--threshold", metavar="X", help="The least quality worth keeping, from 0 to 1."),
]


@trace.command()
def extract(
    source: _Source = "-",
    markup: Annotated[bool, typer.Option(help="Read labels such as `Thought:`.")] = True,
    agent: Annotated[bool, typer.Option(help="Read an agent's thinking and tool calls.")] = True,
    prose: Annotated[bool, typer.Option(help="Read plain prose.")] = True,
    session: _Session = None,
    propose: _Propose = False,
    threshold: _Threshold = None,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Turn text or a session into typed steps."""
    opened = kiln_from(kiln, trace_threshold=threshold) if propose else None
    found = read_trace(_input(source), session=session, markup=markup, agent=agent, prose=prose)
    if found is None:
        output.note("No reasoning found, so there is no trace.")
        if as_json:
            output.emit(None)
        return
    if not as_json:
        context = found.context
        output.say(as_markup(found))
        output.note(
            f"Trace {found.id}: {context.task_type}, {context.domain}, {context.complexity} complexity, "
            f"outcome {context.outcome}."
        )
    staged = {"proposal": _propose(opened, found, evaluate_trace(opened, found))} if opened else {}
    if as_json:
        output.emit(asdict(found) | staged)


@trace.command()
def evaluate(
    source: _Source = "-",
    session: _Session = None,
    propose: _Propose = False,
    threshold: _Threshold = None,
    model: ModelOption = None,
    provider: ProviderOption = None,
    base_url: BaseUrlOption = None,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Score a trace with `eval_model`, else `model`, else structural checks."""
    workspace = workspace_from(
        kiln, trace_threshold=threshold, eval_model=model, eval_provider=provider, eval_base_url=base_url
    )
    opened = require_kiln(workspace) if propose else None
    found = read_trace(_input(source), session=session)
    if found is None:
        raise InputError(
            "No reasoning found, so there is nothing to evaluate.", remedy="Give a trace or a transcript."
        )
    evaluation = evaluate_trace(workspace, found)
    if evaluation.evaluator == STRUCTURAL:
        output.note(
            "No model is configured. Structural checks judge a trace's shape, and not whether it is right."
        )
    if not as_json:
        _show(evaluation, workspace.settings.trace_threshold)
    staged = {"proposal": _propose(opened, found, evaluation)} if opened else {}
    if as_json:
        output.emit(asdict(evaluation) | staged)


def _input(source: str) -> bytes | Path:
    announce_stdin(source)
    if source == "-":
        return stdin_bytes()
    path = Path(source)
    if os.path.exists(path) and path.is_fifo():  # as in `<(command)`, which can be read only once
        with path.open("rb") as pipe:
            return files.read_piped(pipe)
    return path


def _propose(kiln: Kiln, found: Trace, evaluation: Evaluation) -> str | None:
    proposal = propose_trace(kiln, found, evaluation)
    if proposal:
        announce_staged(proposal.id)
    elif evaluation.should_store:
        output.note("Not staged: this trace is an accepted note already.")
    else:
        reasons = "".join(f" {issue.description}" for issue in evaluation.issues)
        threshold = kiln.settings.trace_threshold
        output.warn(f"Not staged: its quality, {evaluation.quality:.2f}, is below {threshold:g}.{reasons}")
    return proposal.id if proposal else None


def _show(evaluation: Evaluation, threshold: float) -> None:
    verdict = "worth keeping" if evaluation.should_store else f"below the threshold of {threshold:g}"
    output.say(f"Quality {evaluation.quality:.2f} by {evaluation.evaluator}: {verdict}.", "bold")
    output.say(
        f"Efficiency {evaluation.efficiency:.2f}, clarity {evaluation.clarity:.2f}, "
        f"completeness {evaluation.completeness:.2f}."
    )
    for issue in evaluation.issues:
        output.say(f"Issue ({issue.severity}, {issue.type}): {issue.description}", "yellow")
    for suggestion in evaluation.suggestions:
        output.say(f"Suggestion: {suggestion}")

"""`reflect retry`."""

from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.learning import AgentArgument, TaskOption, TimeoutOption, announce_staged, workspace_from
from reflect.cli.options import BaseUrlOption, JsonOption, KilnOption, ModelOption, ProviderOption
from reflect.learn.retry import run
from reflect.learn.retry.plans import Try
from reflect.text import squeeze


def retry(
    agent: AgentArgument,
    task: TaskOption,
    check: Annotated[
        str, typer.Option(metavar="COMMAND", help="A shell line that exits 0 on success.", show_default=False)
    ],
    tries: Annotated[int, typer.Option(metavar="N", help="How many tries at most.")] = 4,
    window: Annotated[int, typer.Option(metavar="N", help="How many of the latest plans a try gets.")] = 3,
    timeout: TimeoutOption = 1800,
    model: ModelOption = None,
    provider: ProviderOption = None,
    base_url: BaseUrlOption = None,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Run an agent until a check passes, with a plan made from each failure. Exits 1 if it never does."""
    workspace = workspace_from(kiln, model=model, provider=provider, base_url=base_url)
    result = run.retry(
        workspace, task, agent, check=check, tries=tries, window=window, timeout=timeout, on_try=_report
    )
    for notice in result.notices:
        output.warn(notice)
    last = result.tries[-1]
    if as_json:
        output.emit(result)
    else:
        if shown := last.agent_output if result.passed else last.check_output:
            output.say(shown)
        if result.passed:
            output.say(f"Passed on try {last.number}.", "green")
        else:
            output.say(f"Still failing after try {last.number}. Nothing was staged.", "red")
    if result.proposal:
        announce_staged(result.proposal)
    raise typer.Exit(0 if result.passed else 1)


def _report(made: Try) -> None:
    output.note(
        f"Try {made.number}: the agent {made.agent}, and the check {'passed' if made.passed else made.check}."
    )
    if made.plan:
        output.note(f"  Plan: {squeeze(made.plan)}")

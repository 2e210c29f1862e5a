"""`reflect init`."""

import math
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from reflect import config, routing
from reflect.cli import output, reviewer_choice
from reflect.cli.options import JsonOption, KilnOption
from reflect.cli.reviewer_choice import Choice
from reflect.errors import HookError
from reflect.hooks import install
from reflect.kiln.create import Initialised, init_kiln
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.notes import walk_notes
from reflect.kiln.queue import load_queue
from reflect.kiln.sharing import EVERYTHING
from reflect.text import counted

# docs/benchmarks.md has the measurements.
_WHY_A_MODEL = (
    "No model is set, so the built-in reviewer runs, and nothing leaves this machine.\n"
    "A model does much better. On real projects the built-in reviewer found about a third of people's\n"
    "rules, and nearly half of its proposals were no lessons. A large model found nine rules in ten."
)


def init(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="By default, the current folder.")
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="Let this folder's notes reach agents and models. Repeatable."),
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Review with a login (claude, codex, llm), a key (anthropic, openai) or a local server "
            "(ollama, lm-studio, llama-cpp).",
        ),
    ] = None,
    default: Annotated[
        bool, typer.Option("--default", help="Use this kiln wherever no other applies.")
    ] = False,
    no_input: Annotated[bool, typer.Option("--no-input", help="Ask no questions.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a folder a kiln. None of its notes is changed."""
    chosen = reviewer_choice.named(preset) if preset else None
    made = init_kiln(
        folder or kiln_path or routing.named_kiln() or Path(), share=share or [], default=default
    )
    for notice in made.kiln.notices:
        output.warn(notice)
    kiln = _use(chosen, made.kiln) if chosen else made.kiln
    notes = sum(1 for _ in walk_notes(kiln.root))
    found = reviewer_choice.found() if kiln.settings.reviewer == "builtin" else []
    agents = install.detected()
    if as_json:
        output.emit(
            {"kiln": made.kiln.root, "created": made.created, "default": made.is_default, "notes": notes}
            | {"share": made.kiln.settings.share, "presets": [item.name for item in found], "agents": agents}
        )
        return
    _describe(made, notes)
    if kiln.settings.reviewer == "builtin":
        _recommend(found)
    if made.created and not no_input and sys.stdin.isatty() and sys.stdout.isatty():
        kiln = _offer_reviewers(kiln, found)
        agents = _offer_hooks(kiln, agents)
        _offer_backlog(kiln)
    _next_steps(kiln, found, agents, has_switched=bool(chosen) and not made.created)


def _describe(made: Initialised, notes: int) -> None:
    state = "is now a kiln" if made.created else "is a kiln, and its settings are trusted"
    output.say(f"{made.kiln.root} {state}{'; it is your default one' if made.is_default else ''}.", "bold")
    if notes:
        output.say(
            f"It has {counted(notes, 'note')}. None was changed, and `reflect search` covers them all."
        )
    share = made.kiln.settings.share
    if EVERYTHING in share:
        output.say("Shared with agents and models: every note, unless it says `private: true`.")
    else:
        folders = (
            f"accepted lessons and the notes in {', '.join(share)}"
            if share
            else "only lessons that you accept"
        )
        output.say(f"Shared with agents and models: {folders}. Your other notes stay private.")
        output.say("To share a folder, run this again with --share FOLDER.")
    output.say(f"Its settings are in {config.KILN_CONFIG}.")


def _recommend(found: list[Choice]) -> None:
    output.say(f"\n{_WHY_A_MODEL}")
    if found:
        output.say(f"Recommended here: {found[0].description}.", "bold")
    else:
        output.say(
            "No API key, agent login or local server was found. To add one later, see --preset in --help."
        )


def _use(choice: Choice, kiln: Kiln) -> Kiln:
    """Returns the kiln with its new settings."""
    path = reviewer_choice.use(choice)
    output.note(f"Sessions will be reviewed by {choice.description}. That is set in {path}.", "green")
    if lacking := reviewer_choice.lacking(choice):
        output.warn(lacking)
    kiln = open_kiln(kiln.root)
    if any(getattr(kiln.settings, key) != value for key, value in choice.settings.items()):
        output.warn("Another setting overrides that here. `reflect config list` shows which.")
    return kiln


def _offer_reviewers(kiln: Kiln, found: list[Choice]) -> Kiln:
    for choice in found:
        if typer.confirm(f"Send redacted sessions to {choice.name} for review ({choice.description})?"):
            return _use(choice, kiln)
    return kiln


def _offer_hooks(kiln: Kiln, agents: list[str]) -> list[str]:
    """Returns the agents that still have no hooks."""
    declined = []
    for agent in agents:
        try:
            if typer.confirm(f"Add hooks to {agent}, to review its sessions and recall your notes?"):
                output.say(install.install(agent, kiln).message, "green")
                continue
        except HookError as error:
            output.warn(str(error))
        declined.append(agent)
    return declined


def _offer_backlog(kiln: Kiln) -> None:
    from reflect.cli import decide, review_report, sweep
    from reflect.sweep.backlog import Filters, scope_for

    scope = scope_for(kiln, Filters(max_age=math.inf), chosen=True)
    backlog = scope.backlog()
    if not backlog.due or not typer.confirm(
        f"Review your {counted(len(backlog.due), 'past transcript')} now?", True
    ):
        return
    # Declining the cost, or a failed session, ends the sweep and not the setting up.
    with suppress(typer.Exit):
        review_report.finish(kiln, sweep.review_backlog(scope, backlog, None, dry_run=False, ask=True), False)
    pending = len(load_queue(kiln).pending)
    if pending and typer.confirm(f"Go through the {counted(pending, 'proposal')} now?", True):
        decide.review(kiln_path=kiln.root)


def _next_steps(kiln: Kiln, found: list[Choice], agents: list[str], *, has_switched: bool) -> None:
    steps = []
    if kiln.settings.reviewer == "builtin":
        root = shlex.quote(str(kiln.root))
        steps += [(f"reflect init {root} --preset {choice.name}", choice.description) for choice in found]
    if has_switched:
        steps += [("reflect sweep --again", "redo your past sessions with this reviewer")]
    else:
        steps += [("reflect sweep", "review your past sessions")]
    steps += [("reflect import", "in a project: bring in the rules of CLAUDE.md and the like")]
    steps += [("reflect proposals review", "accept or reject what was found")]
    steps += [(f"reflect hooks install {agent}", "review and recall automatically") for agent in agents]
    steps += [("reflect hooks install --help", "hooks for agents, git and cron")]
    output.say("\nNext:", "bold")
    for command, purpose in steps:
        output.say(f"  {command:34} {purpose}")

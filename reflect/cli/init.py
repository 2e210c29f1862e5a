"""`reflect init`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from reflect import config, files, locations
from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption
from reflect.errors import HookError, SettingError
from reflect.kiln.create import Initialised, init_kiln, store_setting
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import walk_notes
from reflect.kiln.sharing import EVERYTHING
from reflect.models import presets
from reflect.text import counted
from reflect.triggers import install


def init(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="By default, the current folder.")
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="Let this folder's notes reach agents and models. Repeatable."),
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Review through claude, codex or llm, with your login.")
    ] = None,
    default: Annotated[
        bool, typer.Option("--default", help="Use this kiln wherever no other applies.")
    ] = False,
    no_input: Annotated[bool, typer.Option("--no-input", help="Ask no questions.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a folder a kiln. None of its notes is changed."""
    chosen = _preset_named(preset) if preset else None
    made = init_kiln(
        folder or kiln_path or locations.named_kiln() or Path(), share=share or [], default=default
    )
    for notice in made.kiln.notices:
        output.warn(notice)
    if chosen:
        _use_preset(chosen)
    notes = sum(1 for _ in walk_notes(made.kiln.root))
    found = presets.available() if made.kiln.settings.reviewer == "builtin" and not chosen else []
    agents = install.detected()
    if as_json:
        output.emit(
            {"kiln": made.kiln.root, "created": made.created, "default": made.is_default, "notes": notes}
            | {"share": made.kiln.settings.share, "presets": [item.name for item in found], "agents": agents}
        )
        return
    _describe(made, notes)
    if made.created and not no_input and sys.stdin.isatty() and sys.stdout.isatty():
        found, agents = _offer_presets(found), _offer_hooks(made.kiln, agents)
    _next_steps(made.kiln, found, agents)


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


def _preset_named(name: str) -> presets.Preset:
    known = {preset.name: preset for preset in (*presets.PRESETS, *presets.available())}
    if name not in known:
        raise SettingError(f"There is no preset `{name}`. Choose from {', '.join(known)}.")
    return known[name]


def _use_preset(preset: presets.Preset) -> None:
    path = Path(locations.user_config_file())
    files.private_folder(path.parent)
    for key, value in preset.settings.items():
        store_setting(path, key, value)
    output.note(f"Sessions will be reviewed by {preset.name}. That is set in {path}.", "green")


def _offer_presets(found: list[presets.Preset]) -> list[presets.Preset]:
    """Returns those that are still worth a mention."""
    for preset in found:
        if typer.confirm(f"Send redacted sessions to {preset.name} for review ({preset.description})?"):
            _use_preset(preset)
            return []
    return found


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


def _next_steps(kiln: Kiln, found: list[presets.Preset], agents: list[str]) -> None:
    steps = [("reflect run", "in a project: review its latest session")]
    steps += [("reflect proposals review", "accept or reject what was found")]
    steps += [(f"reflect hooks install {agent}", "review and recall automatically") for agent in agents]
    steps += [("reflect hooks install --help", "hooks for agents, git and cron")]
    steps += [(f"reflect init {kiln.root} --preset {preset.name}", preset.description) for preset in found]
    output.say("\nNext:", "bold")
    for command, purpose in steps:
        output.say(f"  {command:34} {purpose}")

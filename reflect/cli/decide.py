"""`reflect proposals review`, `accept`, `reject` and `undo`."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from reflect.api import proposals as api
from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from
from reflect.cli.selection import (
    MaxConfidence,
    MinConfidence,
    NewerThan,
    OlderThan,
    ProjectFilter,
    SessionFilter,
    selection,
)
from reflect.errors import InputError, ReflectError
from reflect.kiln import decide, queue
from reflect.kiln.decide import Decided
from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal

Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or the starts of them.")]
Everything = Annotated[bool, typer.Option("--all", help="Every pending proposal that passes the filters.")]


def review(
    folded: Annotated[bool, typer.Option("--all", help="Include those like a rejected one.")] = False,
    session: SessionFilter = None,
    project: ProjectFilter = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go through the queue, one key a proposal."""
    kiln = kiln_from(kiln_path)
    screen = sys.stderr if as_json else sys.stdout
    if not (sys.stdin.isatty() and screen.isatty()):
        raise InputError(
            "`proposals review` needs a terminal. In a script, use `proposals list`, `accept` and `reject`."
        )
    from reflect.cli.screen.review import Review
    from reflect.cli.screen.terminal import Terminal

    wanted = selection(session, project, None, None, None, None)
    loaded = queue.load_queue(kiln)
    waiting = [item for item in (loaded.proposals if folded else loaded.pending) if wanted.matches(item)]
    decided: list[Decided] = []
    if waiting:
        with Terminal(screen) as terminal:
            decided = Review(kiln, terminal, waiting, loaded.broken).run()
    for message in loaded.broken:
        output.warn(message)
    if as_json:
        output.emit(decided)
    elif not waiting:
        output.say("No pending proposals.")
    else:
        accepted = [made for made in decided if made.action == "accept"]
        for made in accepted:
            output.say(f"→ {made.path}")
            if made.remark:
                output.warn(f"  {made.remark}")
        left, actions = len(waiting) - len(decided), Counter(made.action for made in decided)
        duplicates = f"{actions['duplicate']} dropped as the same, " if actions["duplicate"] else ""
        output.say(
            f"{len(accepted)} accepted, {actions['reject']} rejected, {duplicates}{left} left.", "bold"
        )
        if decided:
            output.note("`reflect proposals undo` takes back the last decision.")


def accept(
    ids: Ids = None,
    everything: Everything = False,
    to: Annotated[str | None, typer.Option(metavar="PATH", help="The note's path, or a folder/.")] = None,
    replace: Annotated[
        str | None, typer.Option(metavar="NOTE", help="Retire this note: it stays, and is not recalled.")
    ] = None,
    add_to: Annotated[str | None, typer.Option(metavar="NOTE", help="Add the lesson to this note.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Let a stale update overwrite the note. Undo restores it.")
    ] = False,
    session: SessionFilter = None,
    project: ProjectFilter = None,
    older_than: OlderThan = None,
    newer_than: NewerThan = None,
    min_confidence: MinConfidence = None,
    max_confidence: MaxConfidence = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn proposals into notes."""
    if add_to and (to or replace):
        raise typer.BadParameter("--add-to writes no new note, so it cannot go with --to or --replace.")
    wanted = selection(session, project, older_than, newer_than, min_confidence, max_confidence)
    kiln = kiln_from(kiln_path)
    chosen = _chosen(kiln, ids, everything, wanted)
    if len(chosen) > 1 and (replace or (to and to.lower().endswith(".md"))):
        raise typer.BadParameter("--replace, and --to with a file, take one proposal.")
    batch = decide.new_batch()
    _decide_each(
        chosen,
        partial(api.accept, kiln, to=to, replace=replace, add_to=add_to, force=force, batch=batch),
        as_json,
    )


def reject(
    ids: Ids = None,
    everything: Everything = False,
    reason: Annotated[str, typer.Option(help="Why. Later reviews are told.", show_default=False)] = "",
    forget: Annotated[
        bool, typer.Option("--forget", help="Keep nothing: it cannot be undone, and may be proposed again.")
    ] = False,
    session: SessionFilter = None,
    project: ProjectFilter = None,
    older_than: OlderThan = None,
    newer_than: NewerThan = None,
    min_confidence: MinConfidence = None,
    max_confidence: MaxConfidence = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete proposals. Later ones like them are folded away."""
    wanted = selection(session, project, older_than, newer_than, min_confidence, max_confidence)
    kiln = kiln_from(kiln_path)
    chosen = _chosen(kiln, ids, everything, wanted)
    _decide_each(
        chosen, partial(api.reject, kiln, reason=reason, forget=forget, batch=decide.new_batch()), as_json
    )


def undo(
    name: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A decided proposal's id, or its note's path.")
    ] = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back the last accept or reject, byte for byte."""
    undone = decide.undo(kiln_from(kiln_path), name)
    if as_json:
        output.emit(undone)
        return
    for made in undone:
        output.say(f"Undone: {made.id} is pending again.")


def _chosen(kiln: Kiln, ids: list[str] | None, everything: bool, wanted: api.Selection) -> list[Proposal]:
    if bool(ids) == everything and (ids or wanted == api.Selection()):
        raise typer.BadParameter("Give either ids, or --all or a filter.")
    if ids:
        named = {proposal.id: proposal for proposal in (queue.find(kiln, prefix) for prefix in ids)}
        return [proposal for proposal in named.values() if wanted.matches(proposal)]
    loaded = queue.load_queue(kiln)
    for message in loaded.broken:
        output.warn(message)
    return [proposal for proposal in loaded.pending if wanted.matches(proposal)]


def _decide_each(chosen: list[Proposal], action: Callable[[Proposal], Decided], as_json: bool) -> None:
    """One refusal does not stop the rest."""
    decided = []
    for proposal in chosen:
        try:
            decided.append(made := action(proposal))
        except ReflectError as error:
            output.note(f"error: {error}", "red")
            continue
        if not as_json:
            output.say(_sentence(made))
        for warning in filter(None, [*proposal.warnings, made.remark]) if made.action == "accept" else ():
            output.warn(f"  {proposal.id}: {warning}")
    if as_json:
        output.emit(decided)
    elif not chosen:
        output.say("No pending proposal matches.")
    if len(decided) < len(chosen):
        raise typer.Exit(1)


def _sentence(made: Decided) -> str:
    return f"Accepted {made.id} → {made.path}" if made.action == "accept" else f"Rejected {made.id}"

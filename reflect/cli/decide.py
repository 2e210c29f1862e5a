"""`reflect proposals review`, `accept`, `reject` and `undo`."""

import dataclasses
import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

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
from reflect.kiln import decide, queue, team
from reflect.kiln.decide import Decided
from reflect.kiln.elsewhere import ArrivedLessons
from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal
from reflect.staging import pending

Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or the starts of them.")]
Everything = Annotated[bool, typer.Option("--all", help="Every pending proposal that passes the filters.")]
_ON_NOTES = {
    "retire": "retiring",
    "merge": "the merge into",
    "scope": "the change of project in",
    "guard": "the change of guard in",
}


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
            "`proposals review` needs a terminal.",
            remedy="In a script, use `proposals list`, `accept` and `reject`.",
        )
    from reflect.cli.screen.review import Review
    from reflect.cli.screen.terminal import Terminal

    wanted = selection(session, project, None, None, None, None)
    loaded = queue.load_queue(kiln)
    waiting = _to_review(loaded, wanted, folded=folded)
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
            output.say(f"→ {_place(made)}")
            if made.remark:
                output.warn(f"  {made.remark}")
        left = len(_to_review(queue.load_queue(kiln), wanted, folded=folded))  # a split adds some
        actions = Counter(made.action for made in decided)
        duplicates = f"{actions['duplicate']} dropped as the same, " if actions["duplicate"] else ""
        output.say(
            f"{len(accepted)} accepted, {actions['reject']} rejected, {duplicates}{left} left.", "bold"
        )
        if decided:
            output.note("`reflect proposals undo` takes back the last decision.")


def _to_review(loaded: queue.Queue, wanted: pending.Selection, *, folded: bool) -> list[Proposal]:
    return [item for item in (loaded.proposals if folded else loaded.pending) if wanted.matches(item)]


def accept(
    ids: Ids = None,
    everything: Everything = False,
    to: Annotated[str | None, typer.Option(metavar="PATH", help="The note's path, or a folder/.")] = None,
    replace: Annotated[
        str | None, typer.Option(metavar="NOTE", help="Retire this note: it stays, and is not recalled.")
    ] = None,
    add_to: Annotated[str | None, typer.Option(metavar="NOTE", help="Add the lesson to this note.")] = None,
    into: Annotated[
        str | None, typer.Option(metavar="KILN", help="Accept into `team`, `personal` or a kiln's folder.")
    ] = None,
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
    arrived: dict[str, ArrivedLessons] = {}  # by kiln

    def accept_one(proposal: Proposal) -> Decided:
        target = team.open_chosen(kiln, proposal, into) if into else None
        if not (ids or replace or add_to):  # a proposal that is named is accepted, whatever is there
            home = target or kiln
            if str(home.root) not in arrived:
                arrived[str(home.root)] = ArrivedLessons(home)
            if twin := arrived[str(home.root)].twin_of(proposal):
                dropped = decide.drop_duplicate(kiln, proposal, batch=batch)
                return dataclasses.replace(
                    dropped, path=twin.path, kiln=None if home is kiln else str(home.root)
                )
        return pending.accept(
            kiln, proposal, to=to, replace=replace, add_to=add_to, force=force, batch=batch, into=target
        )

    _decide_each(chosen, accept_one, as_json)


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
        chosen, partial(pending.reject, kiln, reason=reason, forget=forget, batch=decide.new_batch()), as_json
    )


def undo(
    name: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A decided proposal's id, or its note's path.")
    ] = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back the last decision on a proposal or a note, byte for byte."""
    undone = decide.undo(kiln_from(kiln_path), name)
    if as_json:
        output.emit(undone)
        return
    for made in undone:
        if made.action in _ON_NOTES:
            output.say(f"Undone: {_ON_NOTES[made.action]} {made.path or made.id}.")
        else:
            output.say(f"Undone: {made.id} is pending again.")


def restore(
    forget: Annotated[bool, typer.Option("--forget", help="Let them go instead, and keep no copy.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring back proposals whose files vanished, as after `git clean`."""
    ids = decide.restore(kiln_from(kiln_path), forget=forget)
    if as_json:
        output.emit([{"id": proposal_id} for proposal_id in ids])
        return
    for proposal_id in ids:
        output.say(f"{'Forgot' if forget else 'Restored'} {proposal_id}")
    if not ids:
        output.say("No proposal is missing.")


def _chosen(kiln: Kiln, ids: list[str] | None, everything: bool, wanted: pending.Selection) -> list[Proposal]:
    if bool(ids) == everything and (ids or wanted == pending.Selection()):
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
    if made.action == "duplicate":
        return f"Dropped {made.id}: it was accepted on another machine, as {_place(made)}"
    return f"Accepted {made.id} → {_place(made)}" if made.action == "accept" else f"Rejected {made.id}"


def _place(made: Decided) -> str:
    return os.path.join(made.kiln or "", made.path or "")

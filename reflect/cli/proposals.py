"""`reflect proposals`: seeing and adding them. Deciding is in `decide`."""

import re
import sys
from enum import StrEnum
from typing import Annotated

import typer

from reflect.cli import decide, hints, output
from reflect.cli.options import JsonOption, KilnOption, kiln_from, project_from, text_from
from reflect.cli.selection import (
    MaxConfidence,
    MinConfidence,
    NewerThan,
    OlderThan,
    ProjectFilter,
    SessionFilter,
    selection,
)
from reflect.kiln import queue
from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal
from reflect.staging import pending
from reflect.text import counted, squeeze

proposals = typer.Typer(help="See, accept and reject staged lessons.", no_args_is_help=True)
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id, or the start of it.")]


class Format(StrEnum):
    table = "table"
    json = "json"
    plain = "plain"
    ids = "ids"


@proposals.command("list")
def list_(
    everything: Annotated[bool, typer.Option("--all", help="Include those like a rejected one.")] = False,
    layout: Annotated[
        Format | None, typer.Option("-f", "--format", help="By default a table on a terminal, else plain.")
    ] = None,
    session: SessionFilter = None,
    project: ProjectFilter = None,
    older_than: OlderThan = None,
    newer_than: NewerThan = None,
    min_confidence: MinConfidence = None,
    max_confidence: MaxConfidence = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """List pending proposals, most valuable first."""
    wanted = selection(session, project, older_than, newer_than, min_confidence, max_confidence)
    kiln = kiln_from(kiln_path)
    loaded = queue.load_queue(kiln)
    for message in loaded.broken:
        output.warn(message)
    shown = [item for item in (loaded.proposals if everything else loaded.pending) if wanted.matches(item)]
    if as_json or layout is Format.json:
        output.emit([pending.describe(kiln, proposal) for proposal in shown])
        return
    if layout is Format.ids:
        for proposal in shown:
            output.say(proposal.id)
    elif not shown:
        output.say("No pending proposals.")
    elif layout is Format.table or (layout is None and sys.stdout.isatty()):
        _print_table(kiln, shown)
    else:
        _print_plain(kiln, shown)
    if not everything and (folded := len(loaded.proposals) - len(loaded.pending)):
        output.note(f"{folded} more, like ones that you rejected, are folded away. --all shows them.")


def _remarks(kiln: Kiln, proposal: Proposal) -> list[str]:
    kind = [] if proposal.kind == "create" else [proposal.kind]
    seen = [f"you asked for this in {proposal.seen} sessions"] if proposal.seen > 1 else []
    guard = [f"guard: {described}"] if (described := pending.guard_line(proposal)) else []
    return [*kind, *seen, *guard, *pending.warnings(kiln, proposal)]


def _print_table(kiln: Kiln, shown: list[Proposal]) -> None:
    short = _short_ids(list(queue.file_names(kiln)))
    rows = []
    for group in queue.grouped(shown):
        for proposal in group:
            remarks = "".join(f" ({remark})" for remark in _remarks(kiln, proposal))
            title = f"{'' if proposal is group[0] else '↳ '}{proposal.title}{remarks}"
            project = hints.project_cell(proposal.project)
            rows.append([short.get(proposal.id, proposal.id), title, project, output.age(proposal.said_at)])
    output.table(["ID", "Title", "Project", "Said"], rows, wrap="Title")
    output.note(f"{counted(len(shown), 'proposal')}. Decide with `reflect proposals review`.")


def _short_ids(ids: list[str]) -> dict[str, str]:
    """Each sorted id, cut at the first hyphen after which it is unique."""
    short = {}
    for number, full in enumerate(ids):
        neighbours = ids[max(number - 1, 0) : number] + ids[number + 1 : number + 2]
        starts = (full[:end] for end in range(6, len(full)) if full[end] == "-")
        unique = (start for start in starts if not any(other.startswith(start) for other in neighbours))
        short[full] = next(unique, full)
    return short


def _print_plain(kiln: Kiln, shown: list[Proposal]) -> None:
    output.say(f"{counted(len(shown), 'pending proposal')}:")
    for group in queue.grouped(shown):
        for proposal in group:
            similar = [] if proposal is group[0] else [f"similar to {group[0].id}"]
            origin = {"created": proposal.created, "session": proposal.session, "target": proposal.target}
            details = [f"{key}: {value}" for key, value in origin.items() if value]
            lines = [f"{proposal.id} — {proposal.title}", *details, *similar, *_remarks(kiln, proposal)]
            output.say("\n  ".join(map(squeeze, lines)))


@proposals.command()
def show(
    proposal_id: IdArgument,
    raw: Annotated[bool, typer.Option("--raw", help="Print the file itself.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a proposal with its evidence, and where it would land."""
    kiln = kiln_from(kiln_path)
    proposal = queue.find(kiln, proposal_id)
    if raw and not as_json:
        output.say(proposal.document.content.rstrip("\n"))
        return
    proposal.check()
    if as_json:
        output.emit(pending.describe(kiln, proposal))
    else:
        from reflect.cli.screen.card import print_card

        print_card(kiln, proposal)


@proposals.command()
def add(
    title: Annotated[str, typer.Option(help="The rule, as a short sentence.")],
    body: Annotated[str, typer.Option(help="The lesson, or - to read it from stdin.")],
    suggestion: Annotated[str, typer.Option(help="What to do differently.", show_default=False)] = "",
    confidence: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="The session that it came from.")] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", "--tags", metavar="TAG", help="Repeat it, or use commas.")
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="PATH", help="Where the note should land.")] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Its project; . is this one. By default it is global.")
    ] = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stage a proposal of your own."""
    from reflect.cli.review_report import index_first
    from reflect.redact import PLACEHOLDER_START
    from reflect.staging.gate import propose

    kiln = kiln_from(kiln_path)
    body = text_from("-") if body == "-" else body
    index_first(kiln)
    earlier = queue.file_names(kiln)
    proposal = propose(
        kiln,
        title,
        body,
        suggestion=suggestion,
        confidence=confidence,
        session=session,
        tags=[tag.strip() for given in tags or [] for tag in given.split(",") if tag.strip()],
        target=target,
        project=project_from(project),
    )
    if PLACEHOLDER_START in proposal.title + proposal.body and PLACEHOLDER_START not in title + body:
        output.warn(
            "Something looked like a secret or personal data and was redacted. `edit` can restore it."
        )
    if proposal.project and not re.fullmatch(r".+/.+|[0-9a-f]{40,}", proposal.project):
        output.warn(
            f"No repository has the identity `{proposal.project}`, so no agent would get this lesson. "
            "Use `--project .` in the project, or a name like github.com/acme/shop."
        )
    if as_json:
        output.emit(pending.describe(kiln, proposal))
        return
    output.say(f"{'Merged into' if proposal.id in earlier else 'Staged'} {proposal.id}")
    for remark in _remarks(kiln, proposal) + [f"related: {note.path}" for note in proposal.related]:
        output.say(f"  {remark}")


@proposals.command()
def edit(proposal_id: IdArgument, kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Edit a proposal in $EDITOR."""
    from reflect.cli.editor import edited

    kiln = kiln_from(kiln_path)
    proposal = queue.find(kiln, proposal_id)
    with edited(pending.editable(kiln, proposal), f"{proposal.id}.md") as data:
        saved = pending.save_edit(kiln, proposal, data)
    saved.check()
    if as_json:
        output.emit(pending.describe(kiln, saved))
    else:
        output.say(f"{'Nothing changed in' if saved.data == proposal.data else 'Saved'} {saved.id}")


for _command in (decide.review, decide.accept, decide.reject, decide.undo, decide.restore):
    proposals.command()(_command)
for _other in (hints.hints, hints.promote, hints.split):
    proposals.command()(_other)

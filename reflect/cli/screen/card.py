"""One proposal, laid out for reading."""

import difflib
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from reflect.cli import output
from reflect.cli.screen.evidence import evidence_rows
from reflect.cli.screen.rows import Row, markdown_rows, project_label, row, spaced, wrapped
from reflect.errors import InputError, ReflectError
from reflect.guards.guard import parse_guard
from reflect.guards.history import GuardTest, folder_of, try_guards
from reflect.kiln import accept_plan
from reflect.kiln.document import Document
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import read_note
from reflect.kiln.proposal import STAGING_KEYS, Proposal
from reflect.kiln.sharing import is_shared
from reflect.kiln.targets import checked_target
from reflect.lesson_body import lesson_of
from reflect.staging import pending
from reflect.text import clip, squeeze, visible

_SHOWN_ELSEWHERE = (
    *STAGING_KEYS,
    *("title", "tags", "type", "confidence", "pinned", "reflect_id", "project", "root_commit"),
    *("guard", "imported_from", "written_by", "said_in"),
)
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_EXAMPLE_CHARS = 70


def print_card(kiln: Kiln, proposal: Proposal) -> None:
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    session = [row(", ".join(proposal.sessions), "dim", "session  ")] if proposal.sessions else []
    related = [note.path for note in proposal.related]
    rows = [
        row(proposal.id, "dim", "id       "),
        *session,
        row(origin(proposal), "dim"),
        *card(kiln, proposal, related, guard_test=tried_guard(kiln, proposal)),
    ]
    for line in wrapped(rows, console, console.width):
        console.print(line, soft_wrap=True)


def origin(proposal: Proposal) -> str:
    """Such as "claude-code · acme/shop · 2 days ago · seen once"."""
    project = project_label(proposal.project)
    if proposal.document.phrases("imported_from") and not proposal.sessions:
        return f"imported · {project}"
    seen = "seen once" if proposal.seen == 1 else ""  # the card says it more loudly
    return " · ".join(filter(None, [proposal.agent, project, f"{output.age(proposal.said_at)} ago", seen]))


def tried_guard(kiln: Kiln, proposal: Proposal) -> GuardTest | None:
    """What its guard would have done in past sessions. The first call for a project reads those."""
    with suppress(ReflectError):  # the card says what is wrong with a guard
        if guard := parse_guard(proposal.guard):
            return try_guards(kiln, [guard], folder_of(kiln, proposal.project, current_folder()))[0]
    return None


def card(
    kiln: Kiln,
    proposal: Proposal,
    related: Sequence[str],
    similar: Sequence[Proposal] = (),
    *,
    guard_test: GuardTest | None = None,
    kiln_role: str = "",
) -> list[Row]:
    try:
        plan = accept_plan.plan(kiln, proposal)
    except ReflectError:  # the warnings say why
        plan = None
    heading = [row(proposal.title, "bold")]
    heading += [row(f"You asked for this in {proposal.seen} sessions", "cyan")] if proposal.seen > 1 else []
    heading += _landing_rows(proposal, plan, kiln_role)
    heading += [row(warning, "yellow", "! ") for warning in _warnings(kiln, proposal)]
    text = _diff_rows(plan) if plan and proposal.kind == "update" else markdown_rows(proposal.body)
    others = [*_related_rows(kiln, related), *(row(other.title, "", "similar   ") for other in similar)]
    evidence = list(evidence_rows(proposal))
    # The quotes of many sessions must not push what a key acts on off the screen.
    last = [others, evidence] if proposal.seen > 1 else [evidence, others]
    return spaced([heading, text, _guard_rows(proposal, guard_test), *last])


def _warnings(kiln: Kiln, proposal: Proposal) -> list[str]:
    found = pending.warnings(kiln, proposal)
    if proposal.document.string("written_by") == "agent" and not proposal.review_data.proposed_by:
        found.append("written by an agent, not by you")
    return found


def _guard_rows(proposal: Proposal, test: GuardTest | None) -> Iterator[Row]:
    try:
        guard = parse_guard(proposal.document.fields.get("guard"))
    except InputError as error:
        yield row(f"{error.cause} It would never fire.", "yellow", "guard │ ")
        return
    if guard:
        yield from markdown_rows(squeeze(guard.describe()), "guard │ ")
    if guard and test:
        yield row(test.summary(), "yellow" if test.nags else "dim", "    ! │ " if test.nags else "      │ ")
        if test.examples and (guard.command or guard.file):
            yield row(clip(test.examples[0], _EXAMPLE_CHARS), "dim", " e.g. │ ")


def _landing_rows(proposal: Proposal, plan: accept_plan.Landing | None, kiln_role: str) -> Iterator[Row]:
    if place := plan.path if plan else proposal.target:
        place += f" in the {kiln_role} kiln" if kiln_role else ""
        yield row(place, "green", {"update": "updates ", "skill": "skill → "}.get(proposal.kind, "→ "))
    traits = [
        proposal.type,
        None if proposal.confidence is None else f"confidence {proposal.confidence:.2f}",
        "pinned" if proposal.pinned else None,
        " ".join(f"#{tag}" for tag in proposal.tags if tag != proposal.type),
    ]
    if any(traits):
        yield row(" · ".join(filter(None, traits)), "dim")
    for line in _other_front_matter(proposal.document).splitlines():
        yield row(line, "dim")
    if trial := proposal.review_data.trial:
        yield row(trial, "cyan", "trial: ")


def _other_front_matter(document: Document) -> str:
    try:
        return document.without(_SHOWN_ELSEWHERE).header
    except ReflectError:
        return document.header


def _diff_rows(plan: accept_plan.Landing) -> Iterator[Row]:
    change = plan.changes[0]
    before, after = (
        visible(Document.parse(data or b"").content).split("\n") for data in (change.before, change.after)
    )
    for line in list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]:
        yield Row(Text(line, style=_DIFF_STYLES.get(line[:1], "")))


def _related_rows(kiln: Kiln, paths: Sequence[str]) -> Iterator[Row]:
    for number, path in enumerate(paths, 1):
        says = "moved or deleted"
        with suppress(OSError, ReflectError):
            note = read_note(kiln.root, checked_target(kiln.root, path))
            says = "" if is_shared(note, kiln.settings) else "(not shared) "
            says += clip(squeeze(lesson_of(note.body)), 110)
        line = Text.assemble((squeeze(visible(path)), "magenta"), (f" {visible(says)}", "dim"))
        yield Row(line, f"related {number} ")

"""One proposal, laid out for reading. Markdown is styled but never removed: what is shown is what lands."""

import difflib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from reflect.api import proposals as api
from reflect.cli import output
from reflect.errors import ReflectError
from reflect.kiln import landing
from reflect.kiln.document import Document
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import read_note
from reflect.kiln.proposal import STAGING_KEYS, Evidence, Proposal, lesson_of
from reflect.kiln.sharing import is_shared
from reflect.kiln.targets import checked_target
from reflect.text import clip, squeeze, visible

_SHOWN_ELSEWHERE = (*STAGING_KEYS, "title", "tags", "type", "confidence", "project", "pinned", "reflect_id")
_MARKDOWN_STYLES = {
    r"^#{1,6} .*": "bold",
    r"\*\*[^*]+\*\*": "bold",
    r"`[^`]+`": "cyan",
    r"\[\[[^\[\]]+\]\]": "magenta",
    r"<U\+[0-9A-F]{4,5}>": "reverse",
}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_QUOTES_SHOWN = 3


@dataclass(frozen=True)
class Row:
    """A paragraph. Its continuation lines are indented to clear its label."""

    content: Text
    label: str = ""


def row(content: str = "", style: str = "", label: str = "") -> Row:
    return Row(Text(squeeze(visible(content)), style=style), label)


def print_card(kiln: Kiln, proposal: Proposal) -> None:
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    session = [row(", ".join(proposal.sessions), "dim", "session  ")] if proposal.sessions else []
    rows = [
        row(proposal.id, "dim", "id       "),
        *session,
        row(origin(proposal), "dim"),
        *card(kiln, proposal, [note.path for note in proposal.related]),
    ]
    for line in wrapped(rows, console, console.width):
        console.print(line, soft_wrap=True)


def wrapped(rows: Iterable[Row], console: Console, width: int) -> list[Text]:
    lines = []
    for paragraph in rows:
        indent = cell_len(paragraph.label)
        pieces = paragraph.content.wrap(console, max(width - indent, 10), overflow="fold", tab_size=4)
        for number, piece in enumerate(pieces):
            lines.append(Text.assemble((" " * indent if number else paragraph.label, "dim"), piece))
    return lines


def origin(proposal: Proposal) -> str:
    """Such as "claude-code · github.com/acme/shop · 2 days ago · seen in 3 sessions"."""
    project = proposal.project or "global"
    parts = [
        proposal.agent,
        f"repository {project[:8]}" if re.fullmatch("[0-9a-f]{40,}", project) else project,
        f"{output.age(proposal.staged_at)} ago",
        f"seen in {proposal.seen} sessions" if proposal.seen > 1 else "seen once",
    ]
    return " · ".join(filter(None, parts))


def card(
    kiln: Kiln, proposal: Proposal, related: Sequence[str], similar: Sequence[Proposal] = ()
) -> list[Row]:
    try:
        plan = landing.plan(kiln, proposal)
    except ReflectError:  # the warnings say why
        plan = None
    heading = [row(proposal.title, "bold"), *_landing_rows(proposal, plan)]
    heading += [row(warning, "yellow", "! ") for warning in api.warnings(kiln, proposal)]
    text = _diff_rows(plan) if plan and proposal.kind == "update" else _markdown_rows(proposal.body)
    sections = [
        heading,
        text,
        _evidence_rows(proposal.evidence),
        [*_related_rows(kiln, related), *(row(other.title, "", "similar   ") for other in similar)],
    ]
    return [paragraph for section in map(list, sections) if section for paragraph in (row(), *section)]


def _landing_rows(proposal: Proposal, plan: landing.Landing | None) -> Iterator[Row]:
    if place := plan.path if plan else proposal.target:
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
    if trial := proposal.detail("trial"):
        yield row(trial, "cyan", "trial: ")


def _other_front_matter(document: Document) -> str:
    try:
        return document.without(_SHOWN_ELSEWHERE).header
    except ReflectError:
        return document.header


def _markdown_rows(body: str) -> Iterator[Row]:
    for line in visible(body).split("\n"):
        styled = Text(line)
        for pattern, style in _MARKDOWN_STYLES.items():
            styled.highlight_regex(pattern, style)
        yield Row(styled)


def _diff_rows(plan: landing.Landing) -> Iterator[Row]:
    change = plan.changes[0]
    before, after = (
        visible(Document.parse(data or b"").content).split("\n") for data in (change.before, change.after)
    )
    for line in list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]:
        yield Row(Text(line, style=_DIFF_STYLES.get(line[:1], "")))


def _evidence_rows(evidence: Sequence[Evidence]) -> Iterator[Row]:
    """The first quotes with the exchange around them. Those from later sessions stand alone."""
    shown = evidence[:_QUOTES_SHOWN]
    for number, item in enumerate(shown):
        first_session = item.session == evidence[0].session
        is_command = item.after.startswith(("failed: ", "worked: "))
        if item.before and first_session and item.before not in (other.before for other in shown[:number]):
            yield row(item.before if len(item.before) < 150 else "…" + item.before[-140:], "dim", "agent │ ")
        yield row(item.quote, "italic", "  ran │ " if is_command else "  you │ ")
        if item.after and first_session and item.after not in (other.after for other in shown[number + 1 :]):
            yield row(clip(item.after, 140), "dim", "      │ " if is_command else "agent │ ")
    if len(evidence) > len(shown):
        yield row(f"and {len(evidence) - len(shown)} more", "dim", "      │ ")


def _related_rows(kiln: Kiln, paths: Sequence[str]) -> Iterator[Row]:
    for number, path in enumerate(paths, 1):
        says = "moved or deleted"
        with suppress(OSError, ReflectError):
            note = read_note(kiln.root, checked_target(kiln.root, path))
            says = "" if is_shared(note, kiln.settings) else "(not shared) "
            says += clip(squeeze(lesson_of(note.body)), 110)
        line = Text.assemble((squeeze(visible(path)), "magenta"), (f" {visible(says)}", "dim"))
        yield Row(line, f"related {number} ")

"""Finding lessons that conflict, repeat each other or have gone stale. It never changes a note."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

from reflect import files, projects, routing
from reflect.errors import ModelError, ReflectError
from reflect.kiln.kiln import Kiln, current_folder, open_kiln
from reflect.kiln.notes import Note
from reflect.kiln.outgoing import all_cleared
from reflect.ledger import decisions, dismissals, reviews, usage
from reflect.lesson_body import lesson_of
from reflect.notes.pairs import Pair, close_pairs, pairs_by_words, statement_of
from reflect.notes.stale import Checkout
from reflect.retrieval import client
from reflect.retrieval.similarity import restates, reverses, seems_opposed
from reflect.staging.judge import Relation, judge, known_relations
from reflect.staging.links import rule_of
from reflect.text import clip, counted

Kind = Literal["conflict", "duplicate", "stale"]

UNUSED_DAYS = 90
_UNUSED_SESSIONS = 20  # in that time and in its project; with fewer, it had no chance
_SHORT_NOTE_CHARS = 600
_MOST_PLAIN_NOTES = 2000
_MOST_CALLS = 3
_CLOSE, _VERY_CLOSE = 0.7, 0.8  # cosines; below the first, guesses from the wording were all false
_BY_MODEL: dict[str, tuple[Kind, str]] = {
    "opposite": ("conflict", "The model says that both cannot be followed."),
    "same": ("duplicate", "The model says that they are one rule."),
}


@dataclass(frozen=True)
class Finding:
    kind: Kind
    paths: list[str]  # relative to this kiln; of two, the older first, or else this kiln's
    titles: list[str]
    reason: str
    certain: bool  # false for a guess from the wording alone, which only the person can settle
    id: str  # changes when the notes' text does
    other_kiln: str | None = None  # the root of the kiln that holds the second note, if it is not this one


@dataclass(frozen=True)
class Audit:
    findings: list[Finding] = field(default_factory=list)  # conflicts, then duplicates, then stale lessons
    checked: int = 0  # notes
    dismissed: int = 0  # findings left out, since the person said that they are fine
    notices: list[str] = field(default_factory=list)  # what could not be checked


def audit_notes(
    kiln: Kiln,
    *,
    folder: str | os.PathLike[str] | None = None,
    use_model: bool = True,
    dismissed: bool = False,
) -> Audit:
    """Check the lessons that agents are given. A project's paths are looked for in `folder`."""
    notices: list[str] = []
    notes = _lessons(kiln, notices)
    pairs = close_pairs(kiln, notes)
    if pairs is None:
        pairs = list(pairs_by_words(kiln, notes))
        notices.append("The embedder is not available, so only lessons with the same words were compared.")
    fine = dismissals.ids(kiln.ledger)
    doubtful = [pair for pair in pairs if not _by_wording(pair) and (dismissed or _mark(pair) not in fine)]
    answers = _judged(kiln, [_statements(pair) for pair in doubtful], use_model, notices)
    found = [finding for pair in pairs if (finding := _pair_finding(pair, answers.get(_statements(pair))))]
    here = os.path.abspath(folder or current_folder())
    found += _across_kilns(kiln, notes, here, notices)
    found.sort(key=lambda finding: (finding.kind, not finding.certain))
    found += _stale(kiln, notes, here, notices)
    shown = [finding for finding in found if dismissed or finding.id not in fine]
    return Audit(shown, len(notes), len(found) - len(shown), notices)


def _lessons(kiln: Kiln, notices: list[str]) -> list[Note]:
    """Accepted lessons, and shared notes short enough to be one rule, cleared to leave. The oldest first."""
    notes = [note for note in client.select(kiln) if note.kind in ("lesson", "note") and note.body]
    notes = all_cleared(kiln, [note for note in notes if _may_be_a_rule(note)], "export")
    if (plain := sum(not note.reflect_id for note in notes)) > _MOST_PLAIN_NOTES:
        notices.append(
            f"Left out {counted(plain, 'note')} that were not accepted as lessons: they are too many."
        )
        notes = [note for note in notes if note.reflect_id]
    accepted = decisions.provenance(kiln.ledger)
    return sorted(notes, key=lambda note: accepted[note.key][0].at if note.key in accepted else 0)


def _across_kilns(kiln: Kiln, notes: Sequence[Note], here: str, notices: list[str]) -> Iterator[Finding]:
    """Against the kiln that is recalled with this one. Its notes are not sent to this kiln's model."""
    serving = routing.kilns_for_recall(here)
    if not notes or len(serving) < 2 or str(kiln.root) not in serving:
        return
    covers = kiln.project_at(here).covers
    ours = [note for note in notes if covers(note.project, note.root_commit)]
    for root in (root for root in serving if root != str(kiln.root)):
        try:
            theirs = _lessons_beside(kiln, root, here, notices)
        except ReflectError as error:
            notices.append(f"The lessons in {root} were not compared. {error}")
            continue
        # All of them apply here, whatever each kiln calls the project.
        both = [replace(note, project=None, root_commit=None) for note in (*ours, *theirs)] if theirs else []
        pairs, their_paths = close_pairs(kiln, both), {note.path for note in theirs}
        for pair in pairs_by_words(kiln, both) if pairs is None else pairs:
            is_across = pair.first.path not in their_paths and pair.second.path in their_paths
            finding = _pair_finding(pair, None) if is_across else None
            if finding and (finding.certain or finding.kind == "conflict"):
                yield replace(finding, other_kiln=root)


def _lessons_beside(kiln: Kiln, root: str, here: str, notices: list[str]) -> list[Note]:
    """Those of the kiln at `root` that apply here, with paths that no note of `kiln` can be taken for."""
    other = open_kiln(root)
    with closing(other.ledger):
        covers = other.project_at(here).covers
        return [
            replace(note, path=os.path.relpath(other.root / note.path, kiln.root))
            for note in _lessons(other, notices)
            if covers(note.project, note.root_commit)
        ]


def _may_be_a_rule(note: Note) -> bool:
    return bool(note.reflect_id or note.pinned or note.guard) or len(note.body) <= _SHORT_NOTE_CHARS


def _statements(pair: Pair) -> tuple[str, str]:
    return statement_of(pair.first), statement_of(pair.second)


def _mark(pair: Pair) -> str:
    return files.content_hash("\n".join(sorted(_statements(pair))))


def _by_wording(pair: Pair) -> tuple[Kind, str] | None:
    """The cases that are certain without a model."""
    ours, theirs = rule_of(pair.first), rule_of(pair.second)
    if reverses(ours, theirs):
        return "conflict", "One rules out what the other asks for, or gives another number."
    if restates(ours, theirs) and restates(theirs, ours):
        return "duplicate", "They say the same in nearly the same words."
    return None


def _judged(
    kiln: Kiln, pairs: Sequence[tuple[str, str]], use_model: bool, notices: list[str]
) -> dict[tuple[str, str], Relation]:
    """What a model says of the pairs, closest first. `judge` keeps its answers, so none is paid for twice."""
    answers = known_relations(kiln, pairs)
    asks = use_model and kiln.trusted and kiln.settings.reviewer != "builtin"
    for _ in range(_MOST_CALLS if asks else 0):
        unsettled = [pair for pair in pairs if pair not in answers]
        try:
            said = judge(kiln, unsettled) if unsettled else []
        except ModelError as error:
            notices.append(f"The model failed: {error}")
            break
        if not any(said):
            break
        answers |= {pair: relation for pair, relation in zip(unsettled, said, strict=True) if relation}
    if left := sum(pair not in answers for pair in pairs):
        remedy = "Run this again to ask the model." if asks else "A model would find more."
        notices.append(f"{counted(left, 'close pair')} could be judged only by the wording. {remedy}")
    return answers


def _pair_finding(pair: Pair, answer: Relation | None) -> Finding | None:
    settled = _by_wording(pair) or _BY_MODEL.get(answer or "")
    verdict = settled or (None if answer else _guess(pair))
    if verdict is None:
        return None
    notes = (pair.first, pair.second)
    paths, titles = [note.path for note in notes], [note.title for note in notes]
    return Finding(verdict[0], paths, titles, verdict[1], settled is not None, _mark(pair))


def _guess(pair: Pair) -> tuple[Kind, str] | None:
    ours, theirs = rule_of(pair.first), rule_of(pair.second)
    is_opposed = pair.closeness >= _CLOSE and seems_opposed(ours, theirs)
    if is_opposed or reverses(pair.first.title, pair.second.title):
        return "conflict", "They are alike, but differ where it may matter."
    if restates(ours, theirs) or restates(theirs, ours):
        return "duplicate", "One seems to say a part of what the other does."
    if pair.closeness >= _VERY_CLOSE:
        return "duplicate", "They are very close in meaning: the same rule, or perhaps its reverse."
    return None


def _stale(kiln: Kiln, notes: Sequence[Note], here: str, notices: list[str]) -> Iterator[Finding]:
    unseen: set[str] = set()

    @cache
    def checkout(project: str, root_commit: str | None) -> Checkout | None:
        places = (
            [here] if kiln.project_at(here).covers(project, root_commit) else projects.folders_of(project)
        )
        root = next(filter(None, map(projects.repository_root, filter(os.path.isdir, places))), None)
        if root is None:
            unseen.add(project)
        return Checkout(Path(root)) if root else None

    unused = _long_unused(kiln, notes)
    for note in notes:
        has_project = note.project and note.project != projects.UNKNOWN
        project = checkout(note.project, note.root_commit) if has_project else None
        missing = project.missing(f"{note.title}\n{lesson_of(note.body)}") if project else []
        if missing:
            reason = f"The project has no {', '.join(f'`{name}`' for name in missing)}."
        elif note.key in unused:
            reason = f"No agent was given it in {UNUSED_DAYS} days, and you did not say it again."
        else:
            continue
        mark = files.content_hash(f"{note.key}\n{statement_of(note)}\n{missing}")
        yield Finding("stale", [note.path], [note.title], reason, bool(missing), mark)
    if unseen:
        named = clip(", ".join(sorted(unseen)), 160)
        notices.append(f"No checkout is known here of {named}. To check a project's paths, run this in it.")


def _long_unused(kiln: Kiln, notes: Sequence[Note]) -> set[str]:
    """Silence means something only while hooks give out other notes and the note's project is worked on."""
    since = time.time() - UNUSED_DAYS * 86400
    used, accepted = usage.last_used(kiln.ledger), decisions.provenance(kiln.ledger)
    if max(used.values(), default=0) < since:
        return set()
    worked_in = [record.project for record in reviews.records(kiln.ledger) if (record.said_at or 0) > since]

    @cache
    def is_active(project: str | None) -> bool:
        covers = kiln.project_named(project).covers
        return sum(not project or bool(name and covers(name)) for name in worked_in) >= _UNUSED_SESSIONS

    # A guard waits for its action, and an imported rule comes through its own file.
    candidates = [note for note in notes if note.key in accepted and not (note.guard or note.imported_from)]
    return {
        note.key
        for note in candidates
        if max(used.get(note.key, 0), accepted[note.key][-1].at) < since and is_active(note.project)
    }

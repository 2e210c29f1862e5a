"""Decisions that travel with the kiln, so that every machine and teammate knows of them.

Each is a small file that is written once and never edited, so git and sync tools merge them without
conflict. It holds fingerprints, and no wording, quote, path or name.
"""

import json
import math
import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from reflect import files, locations
from reflect.errors import InputError, KilnError, WriteError
from reflect.kiln.kiln import Kiln
from reflect.kiln.own_folder import require_no_link
from reflect.kiln.proposal import Proposal
from reflect.ledger import decisions
from reflect.ledger.decisions import Decision
from reflect.lesson_body import lesson_of
from reflect.projects import Project, marks_of

FOLDER = f"{locations.KILN_FOLDER}/decisions"
# These lists are part of the stored format: changing one changes every fingerprint.
_PREAMBLE = re.compile(r"^(?:\W*(?:no|nope|ok|okay|again|wait|actually|remember)\s*[,.:!—–])+")
_NEGATION = re.compile(r"\b(?:do not|dont|never)\b")
_FILLERS = frozenset({"a", "an", "the", "please", "always", "just", "we", "you", "should", "must"})
_LEAST_QUOTE_WORDS = 4  # a shorter quote, such as "no, not that", says nothing of its rule


@dataclass(frozen=True)
class _Record:
    action: str
    at: float
    note: str  # of an acceptance
    sessions: frozenset[str]  # of an acceptance
    wordings: frozenset[str]  # of a rejection
    project: frozenset[str]  # of a rejection; empty if it was global


class Rejections:
    """Those made on other machines, read once for many questions. False if there are none."""

    def __init__(self, kiln: Kiln) -> None:
        self._by_wording: dict[str, list[_Record]] = {}
        for record in _from_elsewhere(kiln):
            for fingerprint in record.wordings if record.action == "reject" else ():
                self._by_wording.setdefault(fingerprint, []).append(record)

    def __bool__(self) -> bool:
        return bool(self._by_wording)

    def mention(self, wordings: Iterable[str]) -> bool:
        """Whether any of these wordings was rejected, for whichever project."""
        return any(_fingerprint(wording) in self._by_wording for wording in wordings)

    def latest(self, wordings: Iterable[str], project: Project) -> float | None:
        """When any of these wordings was last rejected for this project, if ever."""
        marks = {_hashed(mark) for mark in project.marks}
        records = (record for said in wordings for record in self._by_wording.get(_fingerprint(said), ()))
        return max(
            (record.at for record in records if not marks or not record.project or record.project & marks),
            default=None,
        )


def was_rejected(kiln: Kiln, wordings: Iterable[str], project: Project) -> bool:
    """Whether a proposal with any of these wordings was rejected on another machine, for this project."""
    return Rejections(kiln).latest(wordings, project) is not None


def has_acceptances(kiln: Kiln) -> bool:
    """Whether anything was accepted on another machine."""
    return any(record.action == "accept" for record in _from_elsewhere(kiln))


def came_from(kiln: Kiln, note_key: str, session: str) -> bool:
    """Whether a note that was accepted on another machine was learned from this session."""
    return any(_hashed(session) in record.sessions for record in _acceptances(kiln, note_key))


def accepted_at(kiln: Kiln, note_key: str) -> float | None:
    """When the note was first accepted on another machine, if it was."""
    return min((record.at for record in _acceptances(kiln, note_key)), default=None)


def accepted_elsewhere(kiln: Kiln, note_keys: Iterable[str]) -> set[str]:
    """Those of the notes that were accepted on another machine."""
    accepted = {record.note for record in _from_elsewhere(kiln) if record.action == "accept"}
    return {key for key in note_keys if _hashed(key) in accepted}


def publish(kiln: Kiln) -> None:
    """Write each new decision's file, and remove those of undone ones. Needs the kiln's lock."""
    withdrawn, due = decisions.withdrawn(kiln.ledger), decisions.unpublished(kiln.ledger)
    folder = kiln.root / FOLDER
    if withdrawn or due:
        require_no_link(kiln.root, folder)
        files.remove_leftovers(folder)
    for number, name in withdrawn.items():
        files.remove(folder / name)
        decisions.set_published(kiln.ledger, number, None)
    if withdrawn:
        with suppress(OSError):
            folder.rmdir()
    for decision in due:
        # The name is the same at every try, so a kill between these two steps doubles nothing.
        name = f"{_hashed(f'{decision.batch} {decision.id}')}.json"
        files.create_atomically(folder / name, json.dumps(_stored(kiln, decision)).encode() + b"\n")
        decisions.set_published(kiln.ledger, decision.id, name)


def publish_if_possible(kiln: Kiln) -> None:
    """A decision stands even if its file cannot be written now. The next one tries again; `doctor` tells."""
    with suppress(WriteError, KilnError):
        publish(kiln)


def _stored(kiln: Kiln, decision: Decision) -> dict[str, object]:
    stored: dict[str, object] = {"format": 1, "action": decision.action, "at": int(decision.at)}
    if decision.action == "accept":
        sessions = sorted({_hashed(session) for session in (decision.session, *decision.sessions) if session})
        return stored | {"note": _hashed(decision.note_key), "sessions": sessions}
    if not decision.title:  # it was private, and a fingerprint would let anyone confirm a guess
        return stored
    removed = [change.before for change in decisions.changes_of(kiln.ledger, decision) if change.before]
    proposal = Proposal(decision.proposal, "", removed[-1] if removed else b"")
    quotes = [quote for quote in decision.quotes if len(_words(quote)) >= _LEAST_QUOTE_WORDS]
    wordings = [proposal.lesson, *(lesson_of(wording.body) for wording in proposal.wordings), *quotes]
    marks = marks_of(decision.project, proposal.document.string("root_commit"))
    return stored | {
        "wordings": sorted({_fingerprint(wording) for wording in wordings if _words(wording)}),
        "project": sorted(map(_hashed, marks)),
    }


def _acceptances(kiln: Kiln, note_key: str) -> list[_Record]:
    note = _hashed(note_key)
    return [record for record in _from_elsewhere(kiln) if record.action == "accept" and record.note == note]


def _from_elsewhere(kiln: Kiln) -> list[_Record]:
    """This machine's own are left out: its ledger knows more about them."""
    folder = kiln.root / FOLDER
    try:
        names = {name for name in os.listdir(folder) if name.endswith(".json")}
    except OSError:
        return []
    records = []
    for name in names - decisions.published_files(kiln.ledger):
        with suppress(FileNotFoundError, InputError, ValueError, TypeError, LookupError, RecursionError):
            records.append(_read(f"{folder}/{name}"))
    return records


@lru_cache(maxsize=50_000)
def _read(path: str) -> _Record:
    """Raises for a damaged file, which is then not cached: a sync tool may still be writing it."""
    stored = dict(json.loads(files.read_bytes(Path(path))))
    at = float(str(stored["at"]))
    if not math.isfinite(at):
        raise ValueError(at)
    lists = (frozenset(stored.get(key, ())) for key in ("sessions", "wordings", "project"))
    return _Record(str(stored["action"]), at, str(stored.get("note", "")), *lists)


@lru_cache(maxsize=10_000)  # a sweep looks at the queue after every session
def _fingerprint(wording: str) -> str:
    """Case, punctuation and filler words do not count. Order does: "npm, not pnpm" is another rule."""
    return _hashed(" ".join(_words(wording)))


def _words(wording: str) -> list[str]:
    plain = re.sub("['’]", "", unicodedata.normalize("NFKC", wording).casefold())
    plain = _NEGATION.sub("not", _PREAMBLE.sub("", plain))
    return [word for word in re.findall(r"\w+", plain) if word not in _FILLERS]


def _hashed(value: str) -> str:
    return files.content_hash(value)[:16]

"""Staging a proposal for each rule that is found, once. No source is ever changed."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import bracex

from reflect import files, projects, routing
from reflect.errors import InputError
from reflect.kiln import queue, travelling
from reflect.kiln.document import Document
from reflect.kiln.kiln import Kiln, current_folder, open_kiln
from reflect.kiln.proposal import Proposal
from reflect.kiln.review_data import Evidence, ReviewData
from reflect.kiln.sharing import why_private
from reflect.kiln.submission import Submission, as_proposal
from reflect.ledger import decisions
from reflect.lesson_body import lesson_of
from reflect.notes.importing import memories, personal
from reflect.notes.importing.phrasing import Topic
from reflect.notes.importing.rules import Rule, rules_in
from reflect.notes.importing.sources import Source, named_sources, usual_sources
from reflect.redact import redact, without_private_spans
from reflect.retrieval import client
from reflect.retrieval.outline import qualifies
from reflect.staging.gate import stage_all
from reflect.text import squeeze, timestamp

IMPORTER = "import"
_EVERY_FILE = {"*", "**", "**/*", "**/**", "*.*", "**/*.*"}
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")  # commas part them, except in braces
_LIST_MARKS = re.compile(r"""\A\[(?=[ "'*]|[\w.]+/)|(?<=[ "'*\w])\]\Z|(?:\A|\s)- """)
_GLOB_KEYS = ("paths", "globs", "applyTo")
_ANY_FILE = ""


@dataclass(frozen=True)
class Imported:
    proposals: list[Proposal] = field(default_factory=list)  # staged or added to by this call
    found: dict[str, int] = field(default_factory=dict)  # how many rules each file holds
    known: int = 0  # rules that were already pending, accepted or rejected
    notices: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # files that could not be read


def import_rules(
    kiln: Kiln,
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    folder: str | os.PathLike[str] | None = None,
    project: str | None = None,
    everywhere: bool = False,
    dry_run: bool = False,
) -> Imported:
    """Propose the rules in `paths`, or else in the usual files of the project at `folder` and of its agents.

    A rule belongs to the project whose file states it, unless `project` or `everywhere` says otherwise.
    """
    here = Path(os.path.abspath(folder or current_folder()))
    sources = [source for path in paths for source in named_sources(Path(path), here)]
    reading = _Reading(kiln, here, only_this_project=not paths)
    found = [
        item
        for source in (dict.fromkeys(sources) if paths else usual_sources(here))
        for item in reading.submissions(source, project, everywhere)
    ]
    found = list(_worded_alike(found))
    known = _Known(kiln, here) if found else None
    new = [submission for submission in found if known and not known.holds(submission)]
    typed = {Path(os.path.abspath(os.path.expanduser(path))) for path in paths}
    named = {source.name for source in sources if source.path in typed}
    wanted, warnings = personal.fit_for(kiln, new, named, here)
    staged = [as_proposal(item) for item in wanted] if dry_run else stage_all(kiln, wanted, folder=str(here))
    latest = {proposal.id: proposal for proposal in staged}
    notices = list(dict.fromkeys([*reading.notices, *warnings]))
    return Imported(list(latest.values()), reading.found, len(found) - len(new), notices, reading.problems)


def _worded_alike(found: Sequence[Submission]) -> Iterator[Submission]:
    """Two files often hold one rule under different topics. With one wording it becomes one proposal."""
    first: dict[tuple[str | None, str, str], Submission] = {}
    for item in found:
        heading, _, rule = item.title.rpartition(": ")
        key = (item.project, rule, squeeze(item.evidence[0].quote))
        earlier = item if qualifies(heading) else first.setdefault(key, item)
        is_copy = earlier.imported_from != item.imported_from
        yield replace(item, title=earlier.title, body=earlier.body) if is_copy else item


class _Reading:
    """Turns sources into submissions, and keeps what the person should be told."""

    def __init__(self, kiln: Kiln, here: Path, *, only_this_project: bool) -> None:
        self._kiln, self._only_this_project = kiln, only_this_project
        self._project = kiln.project_at(str(here))
        self._started = timestamp()
        self.found: dict[str, int] = {}
        self.notices: list[str] = []
        self.problems: list[str] = []

    def submissions(self, source: Source, named: str | None, everywhere: bool) -> Iterator[Submission]:
        if (document := self._read(source)) is None:
            return
        self.found.setdefault(source.name, 0)
        patterns = _globs(document, source)
        for folder, rule in _rules(document, source):
            if folder and not self._is_wanted(folder, source):
                continue
            self.found[source.name] += 1
            yield Submission(
                rule.title,
                rule.body,
                ["imported"],
                project=None if everywhere else named or self._project_at(folder, source),
                evidence=[Evidence(rule.quote, agent=IMPORTER)],
                # With one time for all, the queue keeps the order of the files.
                fields={"created": self._started},
                review=ReviewData(reviewer=IMPORTER, place=f"{sum(self.found.values()):06}"),
                guard={"file": patterns} if patterns else None,
                imported_from=[source.name],
                written_by="agent" if source.kind in ("claude-memory", "codex-memory") else None,
            )

    def _read(self, source: Source) -> Document | None:
        try:
            document = Document.parse(files.read_bytes(source.path))
        except (InputError, FileNotFoundError) as error:
            self.problems.append(str(error))
            return None
        if "\0" in document.content:
            self.problems.append(f"{source.path} is not text. Name a markdown file.")
        elif reason := why_private(document):
            self.notices.append(f"Left {source.name} alone: {reason}.")
        else:
            return replace(document, body=without_private_spans(document.prose))
        return None

    def _is_wanted(self, folder: Path, source: Source) -> bool:
        if routing.routed_elsewhere(str(folder), str(self._kiln.root)):
            self.notices.append(f"Left out the rules for {folder}, which is routed to another kiln.")
            return False
        if self._only_this_project and source.folder is None:  # Codex keeps every project in one file
            project = projects.project_of(folder) if folder.is_absolute() else None
            if project is None or not self._project.covers(project):
                self.notices.append(f"{source.name} has rules for other folders. Name the file to get them.")
                return False
        return True

    def _project_at(self, folder: Path | None, source: Source) -> str | None:
        if folder is None:
            return None
        if not (folder.is_absolute() and folder.is_dir()):
            return projects.UNKNOWN
        if (project := projects.project_of(folder)) is None:
            self.notices.append(
                f"{folder} is no git repository with a commit, so the rules of {source.name} would hold "
                "in every project. To tie them to one, give --project."
            )
        return project


class _Known:
    """The rules that need no proposal. Quotes find those imported before, however they were edited since."""

    def __init__(self, kiln: Kiln, here: Path) -> None:
        self._kiln = kiln
        self._projects: defaultdict[tuple[str, str], set[str | None]] = defaultdict(set)  # by text and file
        self._read(kiln)
        serving = routing.kilns_for_recall(str(here))
        for root in set(serving) - {str(kiln.root)} if str(kiln.root) in serving else ():
            other = open_kiln(root)  # a rule may have been accepted into the team's kiln, or the personal one
            with closing(other.ledger):
                self._read(other)

    def _read(self, kiln: Kiln) -> None:
        for proposal in queue.load_queue(kiln).proposals:
            for name, evidence in product(proposal.document.phrases("imported_from"), proposal.evidence):
                self._projects[_plain(evidence.quote), name].add(proposal.project)
        for decision in decisions.settled(kiln.ledger):
            for quote in decision.quotes:
                self._projects[_plain(quote), _ANY_FILE].add(decision.project)
        for note in client.select(kiln):  # a note may have come from another machine
            if note.imported_from or note.reflect_id:
                self._projects[_plain(lesson_of(note.body)), _ANY_FILE].add(note.project)

    def holds(self, submission: Submission) -> bool:
        quote, lesson = _plain(redact(submission.evidence[0].quote)), _plain(redact(submission.lesson))
        keys = [(quote, submission.imported_from[0]), (quote, _ANY_FILE), (lesson, _ANY_FILE)]
        holders = {project for key in keys for project in self._projects.get(key, ())}
        project = self._kiln.project_named(submission.project)
        # The person may have given a rule to a project since, or taken it from one.
        is_unbound = submission.project in (None, projects.UNKNOWN)
        if any(is_unbound or project.covers(holder) for holder in holders):
            return True
        return travelling.was_rejected(self._kiln, [redact(submission.lesson)], project)


def _plain(text: str) -> str:
    return squeeze(text).casefold().rstrip(".")


def _rules(document: Document, source: Source) -> Iterator[tuple[Path | None, Rule]]:
    """Each rule, with the folder that it speaks for."""
    if source.kind == "codex-memory":
        for folder, rule in memories.codex_rules(document.prose):
            yield Path(os.path.expanduser(folder)) if folder else None, rule
    elif source.kind == "claude-memory":
        yield from ((source.folder, rule) for rule in memories.claude_rules(document))
    else:
        topic = Topic.RULES if source.kind == "rules" else None
        yield from ((source.folder, rule) for rule in rules_in(document.prose, topic=topic))


def _globs(document: Document, source: Source) -> list[str]:
    """The files that a source's rules are about, as a guard names them. Empty if that is all of them."""
    given: object = next((document.fields[key] for key in _GLOB_KEYS if document.fields.get(key)), [])
    if document.flag("alwaysApply"):
        given = []
    # Cursor's own `globs: *.ts,*.tsx` is no valid YAML, and so arrives as one string.
    listed = given if isinstance(given, list) else _GLOB.findall(_LIST_MARKS.sub(",", str(given)))
    names = [name.strip(" \"'") for name in listed if isinstance(name, str)]
    try:
        patterns = [pattern for name in names if name for pattern in bracex.expand(name, keep_escapes=True)]
    except bracex.ExpansionLimitException:
        patterns = []
    if not patterns or _EVERY_FILE.intersection(patterns):
        return [f"/{source.below}"] if source.below else []
    if source.below:
        patterns = [source.below + ("" if "/" in pattern else "**/") + pattern for pattern in patterns]
    return list(dict.fromkeys(patterns))

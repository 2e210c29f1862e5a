"""One project's proposals, hints and rejections, kept in memory between sessions.

Each look reads only what has changed, so a backlog takes time in proportion to its length.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from reflect import files
from reflect.config import DEFAULT_EMBEDDER
from reflect.errors import BusyError, StoreError
from reflect.kiln import journal, queue, sharing
from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal
from reflect.kiln.submission import Submission, statement_of
from reflect.ledger import hints
from reflect.ledger.decisions import Decision
from reflect.projects import Project
from reflect.retrieval import client
from reflect.retrieval.similarity import wording_of
from reflect.staging import stored
from reflect.staging.decided import History, history_of
from reflect.staging.gathering import Rules, is_verbatim
from reflect.staging.likeness import SAME, UNRELATED, Likeness, Match, baseline_of
from reflect.staging.rule import BUILTIN, Rule

if TYPE_CHECKING:
    from reflect.index.local_embedder import Vectors

_LOCK_SECONDS = 600
_REJECTIONS_COMPARED = 500
_QUOTES_COMPARED = 5  # of each rejection
_NEAREST = 60
_HEARD = 200


class Pool:
    """Use it only inside `opened`."""

    def __init__(self, kiln: Kiln, project: Project) -> None:
        self.kiln, self.project = kiln, project
        is_default = kiln.settings.embedder == DEFAULT_EMBEDDER
        baseline = 0 if is_default else baseline_of(self.embed(UNRELATED))
        self.likeness = Likeness(baseline=baseline, reads_any_script=not is_default)
        self.rules = Rules(self.likeness)
        self.proposals: dict[str, Proposal] = {}  # of every project
        self._by_wording: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
        self._hints: dict[str, tuple[int, int]] = {}
        self._history: History | None = None
        self._rejected: dict[str, Decision] = {}  # by statement
        self._rejected_quotes: dict[str, Decision] = {}
        self._covers = cache(project.covers)

    def embed(self, statements: Sequence[str]) -> "Vectors | None":
        """A failing index does not cost a lesson: words in common decide instead."""
        with suppress(StoreError, BusyError):
            return client.embed(self.kiln, statements)
        return None

    def expect(self, statements: Iterable[str]) -> None:
        """Make these ready to be compared."""
        self.likeness.add(statements, self.embed)

    def expect_drafts(self, drafts: Sequence[Submission]) -> None:
        """A private one is compared by its words alone, since the embedder may be an endpoint."""
        self.expect(draft.statement for draft in drafts if not draft.is_private)
        self.likeness.add((draft.statement for draft in drafts), lambda _: None)

    def heard_in(self, sentences: Sequence[str]) -> dict[Rule, Match]:
        """The rules that are most like one of these sentences, best first."""
        found: dict[Rule, Match] = {}
        for match in self.likeness.heard_in(sentences, self.embed, _HEARD) if self.rules.by_id else ():
            for rule in self.rules.holding(match.statement):
                found.setdefault(rule, match)
        return found

    def refresh(self) -> None:
        self.rules.add([*self._changed_proposals(), *self._changed_hints()], self.embed)
        if (history := history_of(self.kiln)) is not self._history:
            self._history = history
            self._read_rejections(history)

    def keep(self, rule: Rule) -> None:
        """Take note of what this process has just written, which saves looking at the whole queue again."""
        if rule.proposal:
            self._list(rule.proposal)
        else:
            self._hints[rule.id] = (0, 0)  # so that `refresh` still notices if it goes
        if not rule.proposal or self._may_gather(rule.proposal):
            self.rules.add([rule], self.embed)

    def twins(self, draft: Submission) -> list[Proposal]:
        """The proposals, of any project, that say the same in the same words."""
        named = sorted(self._by_wording.get(wording_of(draft.lesson), ()))
        found = [self.proposals[name] for name in named if name in self.proposals]
        return [proposal for proposal in found if is_verbatim(draft, stored.as_draft(proposal))]

    def rejections_like(self, draft: Submission) -> list[Decision]:
        """Best first. A built-in draft is in the person's words, so it is held to their quotes too."""
        quoted = self._rejected_quotes if draft.review.reviewer == BUILTIN else {}
        near = self.likeness.near(draft.statement, SAME, _NEAREST) if self._rejected else []
        return [
            made for statement in near if (made := self._rejected.get(statement) or quoted.get(statement))
        ]

    def _changed_proposals(self) -> list[Rule]:
        before = self.proposals
        self.proposals = {proposal.id: proposal for proposal in queue.scan(self.kiln).proposals}
        for name in before.keys() - self.proposals.keys():
            self.rules.remove(name)
        changed = [now for name, now in self.proposals.items() if before.get(name) is not now]
        for proposal in changed:
            self._list(proposal)
            self.rules.remove(proposal.id)
        return [Rule(item.id, stored.drafts_of(item), item) for item in changed if self._may_gather(item)]

    def _list(self, proposal: Proposal) -> None:
        self.proposals[proposal.id] = proposal
        self._by_wording[wording_of(proposal.lesson)].add(proposal.id)

    def _may_gather(self, proposal: Proposal) -> bool:
        """What is in `rules` is embedded and told to a model, so nothing private is."""
        if not self._covers(proposal.project, proposal.root_commit) or sharing.is_private(proposal.document):
            return False
        target = proposal.target
        return not target or sharing.is_shared_path(target, self.kiln.settings, lesson=True)

    def _changed_hints(self) -> list[Rule]:
        ledger, before = self.kiln.ledger, self._hints
        # Hints from outside any project are not global: nobody has looked at them yet.
        ours = [name for name in hints.projects(ledger) if name and self._covers(name)]
        self._hints = hints.versions(ledger, [self.project.name, *ours])
        for name in before.keys() - self._hints.keys():
            self.rules.remove(name)
        changed = [name for name, version in self._hints.items() if before.get(name) != version]
        return [
            Rule(name, list(map(stored.from_row, rows)))
            for name, rows in hints.drafts(ledger, changed).items()
        ]

    def _read_rejections(self, history: History) -> None:
        # A lesson for everywhere is held to every rejection, and one for a project to those that apply there.
        ours = [made for made in history.rejections if not self.project.name or self._covers(made.project)]
        ours = ours[:_REJECTIONS_COMPARED]
        self._rejected = {statement_of(made.title, made.lesson): made for made in ours}
        self._rejected_quotes = {quote: made for made in ours for quote in made.quotes[:_QUOTES_COMPARED]}
        self.expect([*self._rejected, *self._rejected_quotes])


@contextmanager
def gathering_lock(kiln: Kiln) -> Iterator[None]:
    """Only one process gathers at a time. The person's decisions do not wait for this lock."""
    with files.locked(kiln.data_folder / "gathering.lock", wait=_LOCK_SECONDS, what="the queue"):
        journal.recover(kiln)
        hints.expire(kiln.ledger)
        end_move(kiln)
        yield


@contextmanager
def opened(kiln: Kiln, project: str | None) -> Iterator[Pool]:
    """The pool of this project, up to date, with the gathering lock held."""
    with gathering_lock(kiln):
        settings = kiln.settings
        binding = (settings.embedder, settings.embedder_url, *settings.ignore)
        slot = _slot(kiln.root, kiln.project_named(project), binding)
        # A pool that an error leaves half updated is not put back.
        pool = slot.pop() if slot else Pool(kiln, kiln.project_named(project))
        pool.kiln = kiln
        pool.refresh()
        yield pool
        slot.append(pool)


@lru_cache(maxsize=32)
def _slot(root: Path, project: Project, settings: object) -> list[Pool]:
    return []


def end_move(kiln: Kiln) -> None:
    """Drafts that were cut off between the ledger and a file stay hints, unless a proposal has them."""
    if not (marked := hints.moving(kiln.ledger)):
        return
    with journal.exclusive(kiln):  # this also removes a half-written file, with the quotes in it
        proposals = queue.scan(kiln).proposals
    held = {(item.session, item.quote) for proposal in proposals for item in proposal.evidence}
    history = history_of(kiln)

    def has_arrived(draft: Submission) -> bool:
        return history.has_decided(draft) or all(
            (item.session, item.quote) in held for item in draft.evidence
        )

    hints.end_move(kiln.ledger, [row for row, draft in marked.items() if has_arrived(stored.from_row(draft))])

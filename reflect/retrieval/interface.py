"""What can be asked of a kiln's index, whether it is open in this process or in the watcher."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from reflect.index.corpus import Filter
from reflect.retrieval.hit import Hit


@dataclass(frozen=True)
class Question:
    """Which notes would an agent working in `folder` be given for this prompt?"""

    prompt: str
    folder: str
    agent: str = ""
    explain: bool = False  # also say which notes were left out
    at_once: bool = False  # answer from what is indexed now, by keywords if need be


@dataclass(frozen=True)
class LeftOut:
    """A note that fits the prompt, and why it is not given."""

    path: str
    title: str
    reason: str


@dataclass(frozen=True)
class Results:
    """The notes that a query found, best first, and why it may have missed some."""

    hits: list[Hit]
    notices: list[str]
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass(frozen=True)
class SyncReport:
    """What bringing the index up to date changed."""

    notes: int
    added: int
    changed: int
    removed: int
    embedded: int  # passages
    warnings: list[str]  # one for each file that is unreadable, too large or has broken front matter
    notices: list[str]  # why vectors are missing, if they are


class Retrieval(Protocol):
    """`LocalRetrieval` does the work. `RemoteRetrieval` has the watcher's `LocalRetrieval` do it."""

    def search(self, query: str, where: Filter, limit: int) -> Results:
        """The best matches, however weak."""

    def recall(self, question: Question) -> Results:
        """At most three notes, and often none."""

    def related(self, texts: Sequence[str], where: Filter) -> list[list[Hit]]:
        """For each text, the notes that it restates or reverses."""

    def sync(self, rebuild: bool) -> SyncReport:
        """Index what changed. Only the store's owner may."""

    def purge(self) -> None:
        """Leave nothing of deleted notes. Only the store's owner may."""

"""What ranking may ask of an open index."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from reflect.kiln.notes import Note
from reflect.projects import Project

if TYPE_CHECKING:
    from reflect.index.local_embedder import Vectors


@dataclass(frozen=True)
class Filter:
    """Which notes a query may return. Retired and replaced notes match unless it is `shared_only`."""

    shared_only: bool = False  # what may reach an agent: shared, in force, not a conflict copy
    scoped: bool = False  # only global notes and those of `project`
    project: str | None = None  # without `scoped`: only this project's notes
    tags: tuple[str, ...] = ()  # all of them; `a` also matches `a/b`
    kinds: tuple[str, ...] = ()  # any of them; see `Note.kind`
    min_confidence: float | None = None
    pinned: bool | None = None
    task_type: str | None = None  # this and the rest are about reasoning traces
    domain: str | None = None
    complexity: str | None = None
    min_quality: float | None = None
    marks: tuple[str, ...] = ()  # by which `project` is known, if they have been looked up

    @classmethod
    def for_agent(cls, project: Project | str | None) -> "Filter":
        """What may reach an agent or a model that works in `project`."""
        if isinstance(project, Project):
            return cls(
                shared_only=True, scoped=True, project=project.name, marks=tuple(sorted(project.marks))
            )
        return cls(shared_only=True, scoped=True, project=project)


@dataclass(frozen=True)
class Passage:
    text: str
    vector: "Vectors | None"  # None until it has been embedded
    of_lesson: bool = False


class Corpus(Protocol):
    @property
    def embedder_name(self) -> str: ...

    def for_embedder(self, text: str) -> str:
        """`text`, cleared if the embedder is an endpoint. Call it before you split or rewrite a text."""

    def embed(self, texts: Sequence[str]) -> "Vectors | None":
        """One unit row for each query, from a cache where possible. None when there is no embedder."""

    def nearest(self, vector: "Vectors", where: Filter, limit: int) -> dict[str, float]:
        """Note path to the cosine of its nearest passage, best first."""

    def matching(self, phrases: Sequence[str], where: Filter, limit: int) -> dict[str, float]:
        """Note path to its BM25 score for holding any of `phrases`, highest first."""

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        """How many notes hold each of these index terms."""

    def size(self) -> int:
        """How many notes there are."""

    def notes(self, paths: Collection[str]) -> dict[str, Note]: ...

    def passages(self, paths: Collection[str]) -> dict[str, list[Passage]]: ...

    def select(self, where: Filter) -> list[Note]:
        """Every matching note, by path."""

"""The pairs of lessons that are close enough to be one rule, or opposite ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from reflect.errors import BusyError, StoreError
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.projects import UNKNOWN
from reflect.retrieval import client
from reflect.retrieval.signals import passage_terms
from reflect.staging.links import rule_of

NEAR = 0.4  # a cosine; few restatements and reversals fall below it
_NEIGHBOURS = 3
_BLOCK = 512  # rows at a time, so that memory does not grow with the square of the notes


@dataclass(frozen=True)
class Pair:
    first: Note
    second: Note
    closeness: float


def statement_of(note: Note) -> str:
    """What a lesson says, with its title if that adds anything."""
    rule = rule_of(note)
    return rule if note.title.rstrip("….").casefold() in rule.casefold() else f"{note.title}. {rule}"


def close_pairs(kiln: Kiln, notes: Sequence[Note]) -> list[Pair] | None:
    """Closest first, and only those that one agent could be given together. None without an embedder."""
    if len(notes) < 2:
        return []
    import numpy as np

    vectors = None
    with suppress(StoreError, BusyError):
        vectors = client.embed(kiln, [statement_of(note) for note in notes])
    if vectors is None:
        return None
    scopes = list({(note.project, note.root_commit): None for note in notes})
    meets = np.array([_meets(kiln, project, scopes) for project, _ in scopes])
    scope_of = np.array([scopes.index((note.project, note.root_commit)) for note in notes])
    found: dict[tuple[int, int], float] = {}
    for start in range(0, len(notes), _BLOCK):
        cosines = (
            vectors[start : start + _BLOCK] @ vectors.T * meets[scope_of[start : start + _BLOCK]][:, scope_of]
        )
        for own, row in enumerate(cosines, start):
            near = [int(other) for other in np.flatnonzero(row >= NEAR) if other != own]
            for other in sorted(near, key=row.__getitem__)[-_NEIGHBOURS:]:
                found[min(own, other), max(own, other)] = float(row[other])
    pairs = [Pair(notes[first], notes[second], cosine) for (first, second), cosine in found.items()]
    return sorted(pairs, key=lambda pair: -pair.closeness)


def pairs_by_words(kiln: Kiln, notes: Sequence[Note]) -> Iterator[Pair]:
    """For when there is no embedder: lessons with the very same words, apart from small ones."""
    by_words = defaultdict(list)
    for note in notes:
        by_words[frozenset(term for term in passage_terms(rule_of(note)) if not term.isdigit())].append(note)
    for first, second in (pair for alike in by_words.values() for pair in pairwise(alike)):
        if _meets(kiln, first.project, [(second.project, second.root_commit)])[0]:
            yield Pair(first, second, 0)


def _meets(kiln: Kiln, project: str | None, scopes: Sequence[tuple[str | None, str | None]]) -> list[bool]:
    """For each project and root commit, whether its notes are ever given beside those of `project`."""
    covers = kiln.project_named(project).covers
    return [
        UNKNOWN not in (project, other) and (project is None or covers(other, commit))
        for other, commit in scopes
    ]

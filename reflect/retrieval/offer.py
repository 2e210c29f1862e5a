"""From the notes that apply to the block that a session is given, and the record of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from reflect.index.packed import without_packed_data
from reflect.kiln import outgoing
from reflect.kiln.notes import Note
from reflect.ledger import usage
from reflect.redact import without_private_spans
from reflect.retrieval import feedback
from reflect.retrieval.block import render
from reflect.retrieval.recall import MOST_NOTES, Recalled

_CLEARLY_APPLIES = 0.65  # a score


@dataclass(frozen=True)
class Offer:
    text: str = ""
    notes: list[Recalled] = field(default_factory=list)

    def record(self, session: str, prompt: str) -> None:
        """Count the notes as recalled, each in its own kiln's ledger."""
        terms = feedback.prompt_terms(prompt) if self.notes else frozenset()
        for each in self.notes:
            usage.record_recall(each.kiln.ledger, each.note.key, session, terms)


def make_offer(found: Iterable[Recalled], session: str, budget: int) -> Offer:
    """The best of the notes from any kiln that are news to the session, in `budget` characters."""
    news = [each for each in _best(found) if not session or _is_news(each, session)]
    cleared = [(each, outgoing.cleared(each.kiln, _unpacked(each.note), "agent")) for each in news]
    text, fitted = render([note for _, note in cleared if note], budget)
    return Offer(text, [each for each, note in cleared if note in fitted])


def _unpacked(note: Note) -> Note:
    """Looking for secrets in a large drawing would take longer than a prompt may."""
    return replace(note, body=without_packed_data(without_private_spans(note.body)))


def _best(found: Iterable[Recalled]) -> list[Recalled]:
    """A lesson that two kilns hold comes from the first."""
    distinct: dict[str, Recalled] = {}
    for each in found:
        distinct.setdefault(each.note.reflect_id or each.note.hash, each)
    return sorted(distinct.values(), key=lambda each: -each.hit.score)[:MOST_NOTES]


def _is_news(recalled: Recalled, session: str) -> bool:
    """A lesson from the briefing returns only if it clearly applies, and its line did not say it all."""
    given = usage.ways_given(recalled.kiln.ledger, session, recalled.note.key)
    return not given or (given == {"briefed"} and recalled.hit.score >= _CLEARLY_APPLIES)

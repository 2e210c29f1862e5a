"""What the person has already decided, arranged for the gate's questions."""

from collections import defaultdict
from functools import lru_cache

from reflect.kiln.kiln import Kiln
from reflect.kiln.submission import Submission
from reflect.ledger import Ledger, decisions
from reflect.ledger.decisions import Decision
from reflect.retrieval.similarity import wording_of
from reflect.staging.rule import overlaps


class History:
    def __init__(self, settled: list[Decision]) -> None:
        self.rejections = [made for made in reversed(settled) if made.action == "reject" and made.title]
        self._by_session: defaultdict[str, list[Decision]] = defaultdict(list)
        self._by_note: defaultdict[str, list[Decision]] = defaultdict(list)
        self._by_wording: defaultdict[tuple[str, ...], list[Decision]] = defaultdict(list)
        for made in settled:
            for session in made.sessions:
                self._by_session[session].append(made)
            if made.action == "accept" and made.note:
                self._by_note[made.note_key].append(made)
                for wording in {wording_of(said) for said in (made.lesson, *made.quotes)}:
                    self._by_wording[wording].append(made)

    def has_decided(self, draft: Submission) -> bool:
        """Whether a proposal that rested on these words, from this session, was accepted or rejected."""
        quotes = [quote for made in self._by_session.get(draft.session or "", []) for quote in made.quotes]
        return any(overlaps(item.quote, quote) for item in draft.evidence for quote in quotes)

    def acceptances(self, note_key: str) -> list[Decision]:
        """Oldest first."""
        return self._by_note.get(note_key, [])

    def accepted_as(self, said: str) -> list[Decision]:
        """The acceptances whose lesson or quote had this very wording."""
        return self._by_wording.get(wording_of(said), [])


def history_of(kiln: Kiln) -> History:
    return _history(kiln.ledger, decisions.version(kiln.ledger))


@lru_cache(maxsize=4)
def _history(ledger: Ledger, version: object) -> History:
    return History(decisions.settled(ledger))

"""Learning from recalls that the person marked as wrong.

The note then stays away from prompts like that one, and needs a higher score for any other.
"""

import math
import zlib

from reflect.errors import BusyError, LedgerError, NotFoundError, WriteError
from reflect.index import keywords
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.ledger import usage
from reflect.retrieval.hit import Hit
from reflect.retrieval.signals import as_score

_EDGE_CHARS = 1000  # people write before and after what they paste
_ALIKE = 0.5  # the cosine of two prompts' sets of terms
_ODDS_FOR_EACH_MARK, _MOST_MARKS = 1.0, 5


def mark_wrong(kiln: Kiln, note: Note, prompt: str | None = None) -> int:
    """Record that `note` did not apply to `prompt`, or to the last that recalled it. Returns its marks."""
    terms = usage.last_prompt(kiln.ledger, note.key) if prompt is None else prompt_terms(prompt)
    if terms is None:
        raise NotFoundError(
            f"No prompt has recalled {note.path} on this machine.",
            remedy="Give the prompt too: `reflect recall --wrong NOTE PROMPT`.",
        )
    usage.record_wrong(kiln.ledger, note.key, terms)
    return len(usage.wrong_prompts(kiln.ledger, note.key))


def is_ruled_out(kiln: Kiln, hit: Hit, prompt: str) -> bool:
    """Whether the person's marks keep this note from this prompt."""
    if not (marked := marks_on(kiln, hit.key)):
        return False
    if hit.score < as_score(_ODDS_FOR_EACH_MARK * min(len(marked), _MOST_MARKS)):
        return True
    terms = prompt_terms(prompt)
    return any(len(terms & wrong) >= _ALIKE * math.sqrt(len(terms) * len(wrong)) > 0 for wrong in marked)


def marks_on(kiln: Kiln, key: str) -> list[frozenset[str]]:
    """The notes are all that recall needs, so a ledger that cannot be read only loses the marks."""
    try:
        return usage.wrong_prompts(kiln.ledger, key)
    except (LedgerError, WriteError, BusyError):
        return []


def prompt_terms(prompt: str) -> frozenset[str]:
    """Short hashes of its terms: enough to know a similar prompt, and too short to restore its words."""
    terms = keywords.terms(f"{prompt[:_EDGE_CHARS]} {prompt[-_EDGE_CHARS:]}")
    return frozenset(f"{zlib.crc32(term.encode()) & 0xFFF:03x}" for term in terms)

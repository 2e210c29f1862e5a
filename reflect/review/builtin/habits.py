"""Requests that an agent could have met unasked, such as "add a test for that".

Their wordings differ too much to be gathered by likeness, so each is drafted as the rule in `habits.toml`.
"""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files

from reflect.index.local_embedder import Embedder
from reflect.redact import PLACEHOLDER_START
from reflect.review.builtin.classifier import Classifier
from reflect.review.builtin.features import Reading, read_request
from reflect.review.builtin.own_sentences import without_long_quotations
from reflect.review.builtin.statements import Statement
from reflect.review.builtin.thresholds import DOUBTFUL, WORTH_KEEPING
from reflect.review.builtin.words import topics_of
from reflect.review.draft import Draft

RULES: dict[str, str] = tomllib.loads(files(__package__).joinpath("habits.toml").read_text(encoding="utf-8"))
_RESEMBLES, _PLAIN = 0.3, 0.8  # chances at which a request counts for nothing, and in full
_CLAUSE_BREAK = re.compile(r"[,;:] | [-–—]+ |\.{2,} ?|[，；]| (?:and(?: then| also)?|then|but) ")
_LONGEST_REQUEST = 250
_MOST_CLAUSES = 6


def find_habits(statements: Iterable[Statement], classifier: Classifier, embedder: Embedder) -> list[Draft]:
    """A draft for each habit that is asked for, quoting the plainest request."""
    best: dict[str, tuple[float, str]] = {}
    for statement in statements:
        if PLACEHOLDER_START in statement.text or (statement.text.isascii() and " " not in statement.text):
            continue
        for habit, chance in map(classifier.habit, requests_in(statement.text, statement.reading, embedder)):
            best[habit] = max(best.get(habit, (0, "")), (chance, statement.text))
    drafts = (_draft(habit, chance, quote) for habit, (chance, quote) in best.items())
    return [draft for draft in drafts if draft.confidence >= WORTH_KEEPING]


def requests_in(sentence: str, reading: Reading, embedder: Embedder) -> list[Reading]:
    """The sentence, and each clause of it, since a request often rides along: "fix it and add a test"."""
    text = without_long_quotations(sentence)
    pieces = (piece.strip() for piece in _CLAUSE_BREAK.split(text))
    clauses = [piece for piece in pieces if piece != text and (" " in piece or not piece.isascii())]
    if len(text) >= _LONGEST_REQUEST or len(clauses) > _MOST_CLAUSES:
        clauses = []
    return [read_request(text, reading.vector), *map(read_request, clauses, embedder.embed(clauses))]


def _draft(habit: str, chance: float, quote: str) -> Draft:
    rule, plainness = RULES[habit], (chance - _RESEMBLES) / (_PLAIN - _RESEMBLES)
    return Draft(
        title=rule,
        lesson=f"{rule}.",
        quotes=[quote],
        tags=["preference", *topics_of(rule)],
        confidence=round(min(plainness, 1) * DOUBTFUL, 2),
        habit=habit,
    )

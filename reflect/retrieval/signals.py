"""The measures that recall and linking share, and the weights that bench/fit_recall.py fitted to them."""

import json
import math
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from reflect.config import DEFAULT_EMBEDDER
from reflect.index import keywords
from reflect.index.corpus import Corpus

Signals = dict[str, float]
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_ASSUMED_NOTES = 10  # keeps rarity meaningful in a kiln of one or two
_UNRELATED = (
    "Retry the upload when the connection drops.",
    "The report lists each quarter's sales by region.",
    "Name variables after what they hold.",
    "Water the tomatoes early in the morning.",
)


@cache
def fitted() -> dict[str, Any]:
    weights: dict[str, Any] = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def log_odds(model: str, signals: Signals) -> float:
    """Zero at the model's bar."""
    weights: Signals = fitted()[model]
    return weights["bias"] + sum(weights.get(name, 0) * value for name, value in signals.items())


def as_score(odds: float) -> float:
    return round(0.5 + math.tanh(odds / 4) / 2, 4)


def rounded(signals: Signals) -> dict[str, float | str]:
    return {name: round(value, 3) for name, value in signals.items()}


@lru_cache(maxsize=2048)
def passage_terms(passage: str) -> frozenset[str]:
    return frozenset(keywords.terms(passage))


@lru_cache(maxsize=2048)
def passage_literals(passage: str) -> tuple[str, ...]:
    return tuple(keywords.literals(passage))


def rarities(corpus: Corpus, terms: Collection[str]) -> dict[str, float]:
    """From 1 for a term that at most one note holds, down towards 0 for one that all do."""
    notes, holders = corpus.size() + _ASSUMED_NOTES, corpus.frequencies(terms)
    return {
        term: math.log(notes / (max(holders.get(term, 0), 1) + 0.5)) / math.log(notes / 1.5) for term in terms
    }


def shared_weight(rarity: Mapping[str, float], passage: str) -> float:
    return math.fsum(rarity[term] for term in passage_terms(passage).intersection(rarity))


def cosine_floor(corpus: Corpus) -> float:
    """What the embedder gives to unrelated texts: nothing for the default one, 0.7 or more for some."""
    vectors = None if corpus.embedder_name == DEFAULT_EMBEDDER else corpus.embed(_UNRELATED)
    if vectors is None:
        return 0.0
    count = len(vectors)
    return min(float((vectors @ vectors.T).sum() - count) / (count * count - count), 0.99)


def above(floor: float, cosine: float) -> float:
    """A cosine on the default embedder's scale."""
    return (cosine - floor) / (1 - floor)


def is_readable(corpus: Corpus, text: str) -> bool:
    """The default embedder finds any two texts in another script alike, so its vectors prove nothing."""
    return corpus.embedder_name != DEFAULT_EMBEDDER or is_latin(text)


def is_latin(text: str) -> bool:
    letters = [] if text.isascii() else [character for character in text if character.isalpha()]
    return sum(letter > "\u024f" for letter in letters) <= len(letters) / 4

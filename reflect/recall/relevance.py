"""Which notes apply to a prompt. Often none does."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reflect.index import keywords
from reflect.index.corpus import Corpus, Filter, Passage
from reflect.recall.hit import Hit, lesson_hit
from reflect.recall.prompt import parts, wording
from reflect.recall.signals import (
    Signals,
    as_score,
    fitted,
    is_readable,
    log_odds,
    passage_literals,
    passage_terms,
    rarities,
    rounded,
    shared_weight,
)

if TYPE_CHECKING:
    from reflect.index.embed import Vectors
    from reflect.recall.meaning import Meaning

_NEAREST, _MATCHING = 6, 4  # candidates by vector and by keyword
_MOST_PASSAGES = 2  # weighed in each note
_MOST_WORDS = 48
_LESSON_TERMS = 30  # a passage with more than a typical lesson's terms shares some by chance
_CROWD = 40  # the bar is fitted to kilns of about this many notes
_CROWD_COSINE, _CROWD_WEIGHT, _MOST_CROWDING = 0.08, 22.0, 6.5
_FEW_WEIGHT, _FEWEST = 0.35, 4
_RUNNER_UP_GRACE = 1.0  # once one note applies, the prompt is known to be about the kiln's subjects
_RUNNER_UP_GAP = 4.0  # but far behind a clear winner, a note must pass the bar by itself


@dataclass(frozen=True)
class _Part:
    text: str
    rarity: dict[str, float]  # of each of its terms
    literals: list[str]
    wording: float  # above zero for a change or a fault, below for a chore, a general question or chatter


def applicable(corpus: Corpus, prompt: str, where: Filter, limit: int = 3) -> list[Hit]:
    """The notes that apply to `prompt`, best first."""
    best = {path: max(ways, key=odds) for path, ways in weigh(corpus, prompt, where).items()}
    chosen = choose({path: odds(signals) for path, signals in best.items()})[:limit]
    notes = corpus.notes(chosen)
    return [lesson_hit(notes[path], as_score(odds(best[path])), rounded(best[path])) for path in chosen]


def odds(signals: Signals) -> float:
    model = "recall" if "meaning" in signals else "recall_by_keywords"
    return log_odds(model, signals) - signals["crowd"]


def choose(odds_of: dict[str, float]) -> list[str]:
    top = max(odds_of.values(), default=-math.inf)
    if top < 0:
        return []
    bar = min(max(-_RUNNER_UP_GRACE, top - _RUNNER_UP_GAP), 0)
    return sorted((path for path in odds_of if odds_of[path] >= bar), key=lambda path: (-odds_of[path], path))


def weigh(corpus: Corpus, prompt: str, where: Filter) -> dict[str, list[Signals]]:
    """For each candidate note, the signals of every pairing of a passage with a part of the prompt."""
    texts = parts(corpus, prompt) if corpus.size() else []
    if not texts:
        return {}
    asked = [_part(corpus, text) for text in texts]
    candidates = _matching(corpus, asked, where)
    meaning, written, crowds = None, None, [0.0] * len(asked)
    if (vectors := _embed(corpus, texts)) is not None:
        from reflect.recall.meaning import Meaning

        written = vectors[: len(texts)]
        meaning = Meaning(corpus, written, vectors[len(texts) :])
        for number, vector in enumerate(written):
            near = corpus.nearest(vector, where, _CROWD)
            candidates.update(list(near)[: max(_NEAREST // len(texts), 3)])
            crowds[number] = _crowding([meaning.scaled(cosine) for cosine in near.values()])
    return {
        path: [
            signals
            for passage in _likeliest(passages, asked, written)
            for signals in _pairings(passage, asked, meaning, crowds)
        ]
        for path, passages in corpus.passages(candidates).items()
    }


def _crowding(nearest: list[float]) -> float:
    """How far the bar moves. Among thousands of notes some are close by chance; among five, hardly any is."""
    if len(nearest) < _CROWD:
        return _FEW_WEIGHT * math.log(max(len(nearest), _FEWEST) / _CROWD)
    return min(_CROWD_WEIGHT * max(min(nearest) - _CROWD_COSINE, 0), _MOST_CROWDING)


def _part(corpus: Corpus, text: str) -> _Part:
    cues, weights = wording(text), fitted()["wording"]
    leaning = math.fsum(weights.get(cue, 0) for cue in cues) / math.sqrt(len(cues) + 1)
    return _Part(text, rarities(corpus, keywords.terms(text)), keywords.literals(text), leaning)


def _embed(corpus: Corpus, texts: list[str]) -> "Vectors | None":
    if not is_readable(corpus, " ".join(texts)):
        return None
    return corpus.embed([*texts, *(" ".join(keywords.words(text)) for text in texts)])


def _matching(corpus: Corpus, asked: list[_Part], where: Filter) -> set[str]:
    found: set[str] = set()
    for part in asked:
        stems = keywords.stems(keywords.words(part.text))
        rarest = sorted(stems, key=lambda word: -part.rarity[stems[word]])[:_MOST_WORDS]
        expression = keywords.any_of([*rarest, *part.literals])
        found.update(corpus.matching(expression, where, max(_MATCHING // len(asked), 2)))
    return found


def _likeliest(passages: list[Passage], asked: list[_Part], written: "Vectors | None") -> list[Passage]:
    """A cheap first look, since a note may have thousands of passages."""
    if len(passages) <= _MOST_PASSAGES:
        return passages
    rarity = {term: weight for part in asked for term, weight in part.rarity.items()}

    def promise(passage: Passage) -> float:
        if written is not None and passage.vector is not None:
            return float((written @ passage.vector).max())
        lowered = passage.text.lower()
        return sum(weight for term, weight in rarity.items() if term in lowered) / len(rarity)

    return sorted(passages, key=promise, reverse=True)[:_MOST_PASSAGES]


def _pairings(
    passage: Passage, asked: list[_Part], meaning: "Meaning | None", crowds: list[float]
) -> Iterator[Signals]:
    close = meaning.signals(passage.vector) if meaning and passage.vector is not None else [{}] * len(asked)
    length = max(len(passage_terms(passage.text)) / _LESSON_TERMS, 1)
    named = passage_literals(passage.text)
    for part, closeness, crowd in zip(asked, close, crowds, strict=True):
        shared = shared_weight(part.rarity, passage.text)
        exact = shared and (_holds(passage.text, part.literals) or _holds(part.text, named))
        yield closeness | {
            "words": shared / math.sqrt((sum(part.rarity.values()) + 1) * length),
            "exact": float(bool(exact)),
            "wording": part.wording,
            "parts": math.log(len(asked)),
            "crowd": crowd if closeness else 0,
        }


def _holds(text: str, literals: Sequence[str]) -> bool:
    lowered = text.lower()  # a plain look settles nearly every case, at a tenth of the cost
    present = [literal for literal in literals if literal in lowered]
    return bool(present and keywords.held(present, text))

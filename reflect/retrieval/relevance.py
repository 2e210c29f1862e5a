"""Which notes apply to a prompt. Often none does."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reflect.index import keywords
from reflect.index.corpus import Corpus, Filter, Passage
from reflect.retrieval.hit import Hit, lesson_hit
from reflect.retrieval.prompt_parts import parts, without_addresses, wording
from reflect.retrieval.signals import (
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
    from reflect.index.local_embedder import Vectors
    from reflect.retrieval.closeness import Meaning

_NEAREST, _MATCHING = 6, 4  # candidates by vector and by keyword
_MOST_PASSAGES = 2  # weighed in each note
_MOST_WORDS = 48
_MOST_HOLDERS = 2000  # notes
_LESSON_TERMS = 30  # a passage with more than a typical lesson's terms shares some by chance
_SENTENCE_TERMS = 16  # one with fewer is close to any prompt that has a word of it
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
    rules = {path for path, signals in best.items() if "rule" in signals}
    chosen = choose({path: odds(signals) for path, signals in best.items()}, rules)[:limit]
    notes = corpus.notes(chosen)
    return [lesson_hit(notes[path], as_score(odds(best[path])), rounded(best[path])) for path in chosen]


def odds(signals: Signals) -> float:
    """Rules have a model of their own, fitted to real prompts from the projects that the rules came from."""
    model = "rule" if "rule" in signals else "recall"
    return log_odds(model if "meaning" in signals else f"{model}_by_keywords", signals)


def choose(odds_of: dict[str, float], rules: set[str]) -> list[str]:
    """A rule must pass the bar by itself, since a project's rules are all about its subjects."""
    top = max(odds_of.values(), default=-math.inf)
    if top < 0:
        return []
    bar = min(max(-_RUNNER_UP_GRACE, top - _RUNNER_UP_GAP), 0)
    passing = [path for path in odds_of if odds_of[path] >= (0 if path in rules else bar)]
    return sorted(passing, key=lambda path: (-odds_of[path], path))


def weigh(corpus: Corpus, prompt: str, where: Filter) -> dict[str, list[Signals]]:
    """For each candidate note, the signals of every pairing of a passage with a part of the prompt."""
    prompt = without_addresses(corpus.for_embedder(prompt), where.project)
    texts = parts(corpus, prompt) if corpus.size() else []
    if not texts:
        return {}
    asked = [_part(corpus, text) for text in texts]
    candidates, meaning = _matching(corpus, asked, where), _meaning(corpus, texts, where)
    if meaning:
        candidates.update(meaning.nearest(max(_NEAREST // len(texts), 3)))
    weighed = {}
    for path, passages in corpus.passages(candidates).items():
        kind = {"rule": 1.0} if _is_rule(passages) else {}
        likeliest = _likeliest(passages, asked, meaning.written if meaning else None)
        weighed[path] = [way | kind for each in likeliest for way in _pairings(path, each, asked, meaning)]
    return weighed


def _is_rule(passages: list[Passage]) -> bool:
    """An accepted lesson, or a note that only repeats its title."""
    title, _, text = passages[0].text.partition("\n")
    return passages[0].of_lesson or (len(passages) == 1 and text == title)


def _part(corpus: Corpus, text: str) -> _Part:
    cues, weights = wording(text), fitted()["wording"]
    leaning = math.fsum(weights.get(cue, 0) for cue in cues) / math.sqrt(len(cues) + 1)
    return _Part(text, rarities(corpus, keywords.terms(text)), keywords.literals(text), leaning)


def _meaning(corpus: Corpus, texts: list[str], where: Filter) -> "Meaning | None":
    if not is_readable(corpus, " ".join(texts)):
        return None
    if (vectors := corpus.embed([*texts, *(" ".join(keywords.words(text)) for text in texts)])) is None:
        return None
    from reflect.retrieval.closeness import Meaning

    return Meaning(corpus, where, vectors[: len(texts)], vectors[len(texts) :])


def _matching(corpus: Corpus, asked: list[_Part], where: Filter) -> set[str]:
    found: set[str] = set()
    for part in asked:
        stems = keywords.stems(keywords.words(part.text))
        rarest = sorted(stems, key=lambda word: -part.rarity[stems[word]])[:_MOST_WORDS]
        found.update(
            corpus.matching(
                [*_telling(corpus, rarest, stems), *part.literals], where, max(_MATCHING // len(asked), 2)
            )
        )
    return found


def _telling(corpus: Corpus, words: list[str], stems: dict[str, str]) -> list[str]:
    """A word that thousands of notes hold singles none out, and takes the longest to look up."""
    holders = corpus.frequencies(stems.values())
    return [word for word in words if holders[stems[word]] <= _MOST_HOLDERS] or words[:1]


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
    path: str, passage: Passage, asked: list[_Part], meaning: "Meaning | None"
) -> Iterator[Signals]:
    close: list[Signals] = [{}] * len(asked)
    if meaning and passage.vector is not None:
        close = meaning.signals(path, passage.vector)
    terms = max(len(passage_terms(passage.text)), 1)
    for part, closeness in zip(asked, close, strict=True):
        shared = shared_weight(part.rarity, passage.text)
        yield closeness | {
            "words": shared / math.sqrt((sum(part.rarity.values()) + 1) * max(terms / _LESSON_TERMS, 1)),
            "exact": float(bool(shared) and _share_a_literal(part, passage.text)),
            "wording": part.wording,
            "parts": math.log(len(asked)),
            "terse": max(math.log(_SENTENCE_TERMS / terms), 0),
        }


def _share_a_literal(part: _Part, passage: str) -> bool:
    if not part.literals and not keywords.has_humps(passage):  # finding a passage's literals is slow
        return False
    return _holds(passage, part.literals) or _holds(part.text, passage_literals(passage))


def _holds(text: str, literals: Sequence[str]) -> bool:
    lowered = text.lower()  # a plain look settles nearly every case, at a tenth of the cost
    present = [literal for literal in literals if literal in lowered]
    return bool(present and keywords.held(present, text))

"""What the classifier sees of a sentence. Training and review both come through here."""

import math
import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import combinations, pairwise

from reflect.index.local_embedder import Embedder, Vectors
from reflect.review.builtin.own_sentences import is_question, without_long_quotations
from reflect.review.builtin.words import LISTS, cues_in, plain

OBJECTING = frozenset({"interrupted", "refused", "conceded"})
_CODE = re.compile(
    r"`[^`]{1,300}`|(?<!\S)--?[a-z]\S*|(?<![!-~])[!-~]{0,80}\w[_/.(=]\w[!-~]*|\b[a-z]+[A-Z]\w*", re.ASCII
)
_TOKEN = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|\w+|[?!,:\"]")
_FUNCTION_WORDS = frozenset(LISTS["grammar"]["function_words"])
_WEIGHED_CUES = frozenset(LISTS["cues"])
_STEM_LETTERS = 5
_USUAL_TURN = 60  # characters


@dataclass(frozen=True, slots=True)
class Reading:
    """A text as numbers."""

    vector: Vectors
    traits: dict[str, float]
    cues: frozenset[str] = frozenset()


def read_turn(sentences: Sequence[str], context: Set[str], embedder: Embedder) -> list[Reading]:
    """Each sentence of a turn, for judging whether it states a lesson."""
    texts = [without_long_quotations(sentence) for sentence in sentences]
    cues = [cues_in(_CODE.sub("code", text)) for text in texts]
    readings = []
    for place, vector in enumerate(embedder.embed(texts)):
        nearby = frozenset().union(*cues[max(place - 2, 0) : place], *cues[place + 1 : place + 3])
        tokens = _tokens(texts[place])
        present = _cue_traits(cues[place] & _WEIGHED_CUES, nearby & _WEIGHED_CUES, context)
        present |= _shape_traits(texts[place], tokens)
        traits = dict.fromkeys(present, 1.0) | _word_traits(tokens) | _place_traits(texts, place)
        readings.append(Reading(vector, traits, cues[place]))
    return readings


def read_request(text: str, vector: Vectors) -> Reading:
    """A sentence or a clause, for judging which habit it asks for. File names count as words here."""
    stems = [token[:_STEM_LETTERS] for token in _TOKEN.findall(plain(text))]
    runs = {*stems, *map(" ".join, pairwise(stems))}
    return Reading(vector, {f"stem:{run}": len(runs) ** -0.25 for run in runs})


def _tokens(text: str) -> list[str]:
    marked = plain(_CODE.sub(" \0 ", text)).replace("\0", "CODE")
    return ["NUMBER" if token[0].isdigit() else token for token in _TOKEN.findall(marked)]


def _skeleton(token: str) -> str:
    if token in _FUNCTION_WORDS:
        return token
    return next((f"_{ending}" for ending in ("ing", "ed", "ly", "s") if token.endswith(ending)), "_")


def _word_traits(tokens: list[str]) -> dict[str, float]:
    """Each kind has unit length, so that a long sentence does not win by weight of words."""
    shapes = ["^", *map(_skeleton, tokens), "$"]
    kinds = {
        "word": {*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))},
        "form": {" ".join(shapes[at : at + size]) for size in (2, 3) for at in range(len(shapes) - size + 1)},
    }
    return {f"{kind}:{run}": len(runs) ** -0.5 for kind, runs in kinds.items() for run in runs}


def _cue_traits(own: Set[str], nearby: Set[str], context: Set[str]) -> set[str]:
    paired = sorted(own | (context & {"opening"}) | ({"objecting"} if context & OBJECTING else set()))
    return {
        *(f"cue:{name}" for name in own),
        *(f"pair:{first}+{second}" for first, second in combinations(paired, 2)),
        *(f"near:{name}" for name in nearby),
        *(f"context:{name}" for name in context),
    }


def _shape_traits(text: str, tokens: list[str]) -> set[str]:
    traits = {f"shape:under{length}" for length in (3, 5, 8, 13, 21, 30) if len(tokens) < length}
    traits |= {f"shape:names{count}" for count in (1, 2, 3) if tokens.count("CODE") >= count}
    if is_question(text):
        traits.add("shape:question")
    return traits


def _place_traits(turn: list[str], place: int) -> dict[str, float]:
    """A long turn is usually a task's specification, and a rule often comes at its end."""
    return {
        "place:sentences": math.log(len(turn)),
        "place:length": math.log(sum(map(len, turn)) / _USUAL_TURN),
        "place:first": float(place == 0),
        "place:last": float(place == len(turn) - 1),
    }

"""What the classifier sees of a sentence. Training and review both come through here."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import combinations, pairwise

from reflect.index.embed import Embedder, Vectors
from reflect.review.builtin.cues import cues_in, plain
from reflect.review.builtin.prose import is_question, without_long_quotations

_CODE = re.compile(
    r"`[^`]{1,300}`|(?<!\S)--?[a-z]\S*|(?<![!-~])[!-~]{0,80}\w[_/.(=]\w[!-~]*|\b[a-z]+[A-Z]\w*", re.ASCII
)
_TOKEN = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|\w+|[?!,:\"]")
OBJECTING = frozenset({"interrupted", "refused", "conceded"})
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\S+",
        """" a an the this that these those it its they them their there here i im ive id ill me my we weve
        our us you youre your u he she is are was were be been being isnt arent wasnt do does did dont
        doesnt didnt have has had can cant could should shouldnt would will wont must may might need
        needs want like get gets go goes use keep make let lets stop add no not never always only ever
        every all any each some nothing anything everything and or but so if when whenever before after
        unless until because since as than then now just also too still again in on at to for from of
        with without by into through under over up out about instead what why how where which who please
        ok yes new first CODE NUMBER ? ! , :""",
    )
)


@dataclass(frozen=True, slots=True)
class Reading:
    vector: Vectors  # what the sentence is about
    form: Vectors  # how it is put, with its topic masked
    cues: frozenset[str]
    traits: dict[str, float]


def read_turn(sentences: Sequence[str], context: Set[str], embedder: Embedder) -> list[Reading]:
    texts = [without_long_quotations(sentence) for sentence in sentences]
    cues = [cues_in(_CODE.sub("code", text)) for text in texts]
    readings = []
    for place, text in enumerate(texts):
        nearby = frozenset().union(*cues[max(place - 2, 0) : place], *cues[place + 1 : place + 3])
        tokens = _tokens(text)
        present = _cue_traits(cues[place], nearby, context) | _shape_traits(text, tokens)
        traits = dict.fromkeys(present, 1.0) | _word_traits(tokens)
        vector, form = embedder.embed([text, _form(tokens)])
        readings.append(Reading(vector, form, cues[place], traits))
    return readings


def _tokens(text: str) -> list[str]:
    marked = plain(_CODE.sub(" \0 ", text)).replace("\0", "CODE")
    return ["NUMBER" if token[0].isdigit() else token for token in _TOKEN.findall(marked)]


def _skeleton(token: str) -> str:
    if token in _FUNCTION_WORDS:
        return token
    return next((f"_{ending}" for ending in ("ing", "ed", "ly", "s") if token.endswith(ending)), "_")


def _form(tokens: list[str]) -> str:
    masks = {"_ing": "doing", "_ed": "done", "_ly": "really", "_s": "things", "_": "thing"}
    return " ".join(masks.get(_skeleton(token), token) for token in tokens)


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

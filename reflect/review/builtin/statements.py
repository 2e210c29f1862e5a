"""A turn's sentences, each with the odds that it states a lesson in this session."""

import math
import re
from dataclasses import dataclass

from reflect.index.embed import local_embedder
from reflect.redact import PLACEHOLDER_START
from reflect.review.builtin.classifier import Verdict, trained_classifier
from reflect.review.builtin.context import Turn
from reflect.review.builtin.cues import plain
from reflect.review.builtin.features import OBJECTING, Reading, read_turn
from reflect.review.builtin.phrasing import is_filler, trimmed
from reflect.review.builtin.prose import Sentence, is_question, sentences_of, without_long_quotations
from reflect.text import squeeze

_QUESTION_PENALTY = 1.5  # log-odds; even a rhetorical question makes a poor note
_LOOKING_PENALTY = 4.0  # what the person is still finding out may be wrong by the next turn
# A third of the training sentences are lessons, and about an eighth of a short session's.
_RARITY = 1.2
_ORDER_CREDIT = 0.7  # whereas "never do this", or an objection that prescribes, usually is one
_SHORT_SESSION = 25  # messages
_MOST_CROWDING = 1.5
_COPIED_WORDS = 7  # a shorter sentence can recur by chance

_LASTING = frozenset(
    {"always", "never", "henceforth", "norm", "creed", "remember", "here", "decided", "renamed", "retracts"}
)
_PRESCRIBING = frozenset({"taste", "rebuke", "we_do", "orders", "swaps", "ours"})
_POINTS_AT_SECRET = re.compile(
    r"\b(?:use|keep|remember|save|store) (?:it|this|that|these|those)\b(?! (?:we|you|i|the|in mind)\b)"
    r"|\b(?:this is|thats|its|heres) (?:the|my|our) (?:\w+ ){0,3}(?:key|token|password|login)\b"
)
_INQUIRY = re.compile(
    r"(?:(?:when|where|what|which|who|how) (?:is|are|was|were|do|does|did|will|would|should|can|could)"
    r"|whats|wheres|is|are|was|were|does)\b"
)
_OBSERVATION = re.compile(
    r"(?:(?:it|this|that) )?(?:looks|seems|appears|sounds) (?:like|as|that|to)\b|(?:observed|noticed)\b"
    r"|i(?:m|ve| am| have)? (?:(?:just|also|still|can|cant|dont|not) ){0,2}(?:see|seeing|notic\w+)\b"
    r"|i (?:cant|couldnt|didnt) find\b"
)
_BARE_RETRACTION = re.compile(r"\b(?:scratch|scrap|forget|ignore|disregard|mind|plans?|back|wrong|said)\b")


@dataclass(frozen=True, slots=True)
class Statement:
    sentence: Sentence
    reading: Reading
    verdict: Verdict
    odds: float

    @property
    def text(self) -> str:
        return self.sentence.text

    @property
    def can_stand(self) -> bool:
        """Not a handed-over secret, an introduction to pasted text, a quotation or a bare retraction."""
        own = without_long_quotations(self.text)
        if "retracts" in self.reading.cues and _BARE_RETRACTION.search(plain(own)) and "," not in own:
            return False
        long_enough = (" " in trimmed(own) or not own.isascii()) and not is_filler(own)
        return (
            long_enough
            and PLACEHOLDER_START not in own
            and not own.endswith(":")
            and not own.startswith('"..."')
        )


def statements_in(turn: Turn, session_length: int) -> list[Statement]:
    sentences = [sentence for sentence in _own_sentences(turn) if not _is_about_a_secret(sentence, turn)]
    if not sentences:
        return []
    context = turn.context
    readings = read_turn([sentence.text for sentence in sentences], context, local_embedder())
    objecting = bool(context & OBJECTING) or "objects" in readings[0].cues
    statements = []
    for sentence, reading in zip(sentences, readings, strict=True):
        verdict = trained_classifier().judge(reading)
        penalty = _doubt(session_length, reading.cues, objecting=objecting)
        penalty += _QUESTION_PENALTY if is_question(sentence.text) else 0
        penalty += _LOOKING_PENALTY if _only_looks(sentence.text, reading.cues) else 0
        statements.append(Statement(sentence, reading, verdict, verdict.lesson - penalty))
    return statements


def _own_sentences(turn: Turn) -> list[Sentence]:
    """Without those that the person copied from what a tool or the assistant had just shown."""
    sentences = sentences_of(turn.message.text)
    long = {sentence.text for sentence in sentences if len(sentence.text.split()) >= _COPIED_WORDS}
    shown = [squeeze(message.text) for message in turn.before if long and not message.rejected]
    copied = {text for text in long if any(squeeze(text) in output for output in shown)}
    return [sentence for sentence in sentences if sentence.text not in copied]


def _is_about_a_secret(sentence: Sentence, turn: Turn) -> bool:
    return PLACEHOLDER_START in turn.message.text and bool(_POINTS_AT_SECRET.search(plain(sentence.text)))


def _only_looks(text: str, cues: frozenset[str]) -> bool:
    """It asks how things are, or says how they appear, and prescribes nothing."""
    if cues & {"always", "henceforth", "norm", "decided", "decrees", "taste", "rebuke", "orders", "swaps"}:
        return False
    opening = plain(trimmed(text))
    if is_question(text) and _INQUIRY.match(opening):
        return True
    return bool(_OBSERVATION.match(opening)) and not cues & {"we_do", "never", "must", "should", "contrast"}


def _doubt(session_length: int, cues: frozenset[str], *, objecting: bool) -> float:
    """Most talk is about the work in hand: the more so in a long session, or where it only describes."""
    if "decrees" in cues or (objecting and cues & _PRESCRIBING):
        return -_ORDER_CREDIT
    full = _RARITY + min(1.5 * math.log(max(session_length / _SHORT_SESSION, 1)), _MOST_CROWDING)
    return full / 3 if cues & (_LASTING | _PRESCRIBING) else full

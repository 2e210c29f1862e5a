"""A turn's sentences, each with the odds that it states a lesson in this session."""

import math
import re
from dataclasses import dataclass

from reflect.index.local_embedder import Embedder
from reflect.redact import PLACEHOLDER_START
from reflect.review.builtin.classifier import Classifier, Verdict
from reflect.review.builtin.features import Reading, read_turn
from reflect.review.builtin.own_sentences import Sentence, sentences_of, without_long_quotations
from reflect.review.builtin.phrasing import asks, is_filler, trimmed
from reflect.review.builtin.surroundings import Turn
from reflect.review.builtin.words import plain
from reflect.text import squeeze

_COPIED_WORDS = 7  # a shorter sentence can recur by chance

_PRESCRIBING = frozenset({"always", "henceforth", "we_do", "must", "orders", "taste", "rebuke"})
_POINTS_AT_SECRET = re.compile(
    r"\b(?:use|keep|remember|save|store) (?:it|this|that|these|those)\b(?! (?:we|you|i|the|in mind)\b)"
    r"|\b(?:this is|thats|its|heres) (?:the|my|our) (?:\w+ ){0,3}(?:key|token|password|login)\b"
)
_BARE_RETRACTION = re.compile(r"\b(?:scratch|scrap|forget|ignore|disregard|mind|plans?|back|wrong|said)\b")


@dataclass(frozen=True, slots=True)
class Statement:
    sentence: Sentence
    reading: Reading
    verdict: Verdict

    @property
    def chance(self) -> float:
        """That it states a lesson."""
        return 1 / (1 + math.exp(-self.verdict.lesson))

    @property
    def text(self) -> str:
        return self.sentence.text

    @property
    def can_stand(self) -> bool:
        """As a lesson. What the person merely observes may be wrong by the next turn."""
        merely_observes = "observes" in self.reading.cues and not self.reading.cues & _PRESCRIBING
        return self.is_remark and not merely_observes

    @property
    def is_remark(self) -> bool:
        """Not a secret, a question, an introduction to pasted text, a quotation or a bare retraction."""
        own = without_long_quotations(self.text)
        if "retracts" in self.reading.cues and _BARE_RETRACTION.search(plain(own)) and "," not in own:
            return False
        long_enough = (" " in trimmed(own) or not own.isascii()) and not is_filler(own)
        return (
            long_enough
            and not asks(trimmed(own))
            and PLACEHOLDER_START not in own
            and not own.endswith(":")
            and not own.startswith('"..."')
        )


@dataclass(frozen=True, slots=True)
class Judge:
    """Judges the sentences of one session."""

    classifier: Classifier
    embedder: Embedder
    brevity: float

    @property
    def is_long(self) -> bool:
        """Whether the session is nearer to a long one than to a short one."""
        return self.brevity < 0.5

    def statements_in(self, turn: Turn) -> list[Statement]:
        """The person's own sentences in a turn."""
        sentences = [sentence for sentence in own_sentences(turn) if not _is_about_a_secret(sentence, turn)]
        readings = read_turn([sentence.text for sentence in sentences], turn.context, self.embedder)
        return [
            Statement(sentence, reading, self.classifier.judge(reading, self.brevity))
            for sentence, reading in zip(sentences, readings, strict=True)
        ]

    def alone(self, text: str) -> Verdict:
        """How a text reads with nothing around it."""
        return self.classifier.judge(read_turn([text], set(), self.embedder)[0], brevity=1)


def own_sentences(turn: Turn) -> list[Sentence]:
    """Without those that the person copied from what a tool or the assistant had just shown."""
    sentences = sentences_of(turn.message.text)
    long = {sentence.text for sentence in sentences if len(sentence.text.split()) >= _COPIED_WORDS}
    shown = [squeeze(message.text) for message in turn.before if long and not message.rejected]
    copied = {text for text in long if any(squeeze(text) in output for output in shown)}
    return [sentence for sentence in sentences if sentence.text not in copied]


def _is_about_a_secret(sentence: Sentence, turn: Turn) -> bool:
    return PLACEHOLDER_START in turn.message.text and bool(_POINTS_AT_SECRET.search(plain(sentence.text)))

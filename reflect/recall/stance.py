"""What a rule asks for and what it rules out, read from its wording."""

import re
from dataclasses import dataclass, field

from reflect.index import keywords

# fmt: off
_NEGATIONS = frozenset({
    "not", "no", "never", "nor", "neither", "nothing", "nobody", "none", "without", "instead", "rather",
    "avoid", "stop", "quit", "skip", "drop", "dropped", "ditch", "disable", "over",
})
_BANS = frozenset({"banned", "forbidden", "prohibited", "deprecated", "disallowed", "retired", "gone"})
_CONDITIONS = frozenset({"without", "unless", "until"})
_CHOOSING = frozenset({"use", "using", "uses", "prefer", "with", "via", "through", "in", "into", "on", "to", "as", "from"})
_PERMISSIONS = frozenset({
    "fine", "ok", "okay", "allowed", "can", "may", "free", "optional", "anymore", "longer", "again", "back",
    "now", "switch", "switched", "moved", "enough", "needn", "except",
})
_NUMBER_WORDS = dict(zip(
    ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"],
    map(str, range(2, 13)), strict=True,
))
# They say how firmly a rule is meant, or stand for any verb, so two wordings of one rule differ in them freely.
_FILLER = frozenset({
    "always", "must", "need", "needs", "make", "sure", "remember", "ever", "every", "want", "like", "use", "used",
    "uses", "using", "prefer", "run", "running", "runs", "go", "goes", "get", "put", "stick", "repo", "repository",
    "project", "codebase", "told", "said", "thanks", "actually", "really", "time", "way", "thing", "things",
})
# fmt: on
_NOT = re.compile(r"(?i)n['’]t\b|(?<=\bdo)nt\b|(?<=\bcan)not\b")
_CLAUSE_END = re.compile(r"[,;:!?()\n—–]|\.(?:\s|$)|\s-\s|\b(?:but|because|so|since)\b")
_WORD = re.compile(r"[^\W_]+(?:[./_-][^\W_]+)*")


@dataclass
class Stance:
    """Each set holds index terms."""

    wanted: set[str] = field(default_factory=set)
    unwanted: set[str] = field(default_factory=set)
    chosen: set[str] = field(default_factory=set)  # wanted as the tool or place: "with pnpm", "in Vault"
    numbers: set[str] = field(default_factory=set)
    permits: set[str] = field(default_factory=set)  # words that lift a rule or announce a change

    @property
    def terms(self) -> set[str]:
        return self.wanted | self.unwanted


def tokens(text: str) -> list[str]:
    """Lower-case words in order, with "don't" as "do not"."""
    return _WORD.findall(_NOT.sub(" not", text).casefold())


def stance(text: str) -> Stance:
    found = Stance()
    for clause in _CLAUSE_END.split(text):
        _read_clause(tokens(clause), found)
    return found


def _read_clause(words: list[str], found: Stance) -> None:
    if words[-1:] == ["instead"]:  # "use pnpm instead" rules out something that it does not name
        words = words[:-1]
    negated, choosing = not _BANS.isdisjoint(words), False
    for previous, word in zip(["", *words], words, strict=False):
        if word in _PERMISSIONS and not (negated and word in ("allowed", "can", "may")):
            found.permits.add(word)
        if negated and word in _CONDITIONS:  # "never commit without asking" wants the asking
            negated = False
        elif word in _NEGATIONS or word == "before":  # and so does "ask before you commit"
            negated = True
        elif word in _CHOOSING:
            choosing = True
        elif word[0].isdigit() or word in _NUMBER_WORDS:
            found.numbers.add(("not " if negated else "") + _NUMBER_WORDS.get(word, word))
        elif terms := _terms(word, previous):
            (found.unwanted if negated else found.wanted).update(terms)
            if choosing and not negated:
                found.chosen |= terms
            choosing = False


def _terms(word: str, previous: str) -> set[str]:
    if word in ("just", "make", "go") and previous in ("use", "with", "via", "in", "not", "of"):
        return {word}  # here it names a tool
    return set() if word in _FILLER or word in _PERMISSIONS or word in _BANS else keywords.terms(word)

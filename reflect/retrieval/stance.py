"""What an English rule asks for and what it rules out, read from its wording."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from reflect.index import keywords


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The last line has the commonest negations of other languages, which would otherwise pass for detail.
_RULE_OUT_NEXT = _words(
    """not no never nor neither nothing nobody none without instead rather over before prior avoid stop quit
    skip drop dropped ditch disable remove omit ban refrain replace hate dislike
    nicht nie niemals kein keine ohne ne pas jamais sans nunca sin non mai senza não sem niet nooit inte"""
)
_RULE_OUT_CLAUSE = _words("banned forbidden prohibited deprecated disallowed retired gone bad wrong off")
_CONDITIONS = _words("without unless until")
_ENDS_AFTER = {"only": {"when", "if"}, "replace": {"with"}}
_UNDOING = _words("skip omit drop disable remove stop avoid")  # after a negation, these make a double one
_OBLIGING = _words("need always have required")
_CHOOSING = _words("use using uses prefer with via through in into on to as")
_LIFTING = _words(
    """fine ok okay allowed can may free optional anymore longer again back now switch switched moved enough
    except sometimes rarely sparingly unnecessary"""
)
_DIRECTIONS = _words("more most less least fewer up down under above below after")
_SEQUENCING = _words("then after first last from than")
# They say how firmly a rule is meant, or stand for any verb, so wordings of one rule differ in them freely.
_FILLER = _words(
    """always must need needs make sure remember ever every want like used run running runs go goes get put
    stick repo repository project codebase told said thanks actually really way thing things anything"""
)
_UNSAID = _FILLER | _RULE_OUT_NEXT | _RULE_OUT_CLAUSE | _CONDITIONS
_COUNTING = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NUMBERS = {word: str(number) for number, word in enumerate(_COUNTING, start=2)} | {"once": "1", "twice": "2"}
_NOT = re.compile(r"n['’]t\b|(?<=\bdo)nt\b|(?<=\bcan)not\b")
_CLAUSE_END = re.compile(r"[,;:!?()\n—–]|\.(?:\s|$)|\s-\s|\b(?:but|because|so|since)\b")
_WORD = re.compile(r"[^\W_]+(?:[./_-][^\W_]+)*[+#]*")
_NUMBERED = re.compile(r"\d|[b-hj-z]$")  # "option B" counts
_SIGN = re.compile(r"[<>=!]=|[<>≤≥]|(?<![\w-])-[A-Za-z]\b")


@dataclass
class Stance:
    wanted: set[str] = field(default_factory=set)
    unwanted: set[str] = field(default_factory=set)
    chosen: set[str] = field(default_factory=set)  # wanted as the tool or place: "with pnpm", "in Vault"
    amounts: set[str] = field(default_factory=set)  # numbers, comparisons and short flags
    lifting: set[str] = field(default_factory=set)  # words that relax a rule or announce a change
    order: list[str] = field(default_factory=list)  # of the wanted terms
    slots: set[tuple[str, str]] = field(default_factory=set)  # each term with the word on either side of it
    is_sequence: bool = False

    @property
    def terms(self) -> set[str]:
        return self.wanted | self.unwanted


def is_number(word: str) -> bool:
    return word in _NUMBERS or word[:1].isdigit()


@lru_cache(maxsize=1024)
def stance(text: str) -> Stance:
    """The result is shared between callers, so it must not be changed."""
    found = Stance(amounts=set(_SIGN.findall(text)))
    for clause in _CLAUSE_END.split(_NOT.sub(" not", text.casefold())):
        _read_clause(_WORD.findall(clause), found)
    return found


def _read_clause(words: list[str], found: Stance) -> None:
    if words[-1:] == ["instead"]:  # "use pnpm instead" rules out something that it does not name
        words = words[:-1]
    found.is_sequence |= not _SEQUENCING.isdisjoint(words)
    choosing = False
    for previous, (word, negated), following in zip(
        ["", *words], _sides(words), [*words[1:], ""], strict=False
    ):
        if word in _CHOOSING:
            choosing = True
        elif word in _LIFTING or (negated and word in _OBLIGING):
            found.lifting.add(word)
        elif word in _NUMBERS or word in _DIRECTIONS or _NUMBERED.match(word):
            found.amounts.add(("not " if negated else "") + _NUMBERS.get(word, word))
        elif terms := _terms(word, previous):
            (found.unwanted if negated else found.wanted).update(terms)
            found.slots |= {(side, term) for side in (f"{previous}_", f"_{following}") for term in terms}
            if not negated:
                found.order += sorted(terms)
                found.chosen |= terms if choosing else set()
            choosing = False


def _sides(words: list[str]) -> Iterator[tuple[str, bool]]:
    """Each word of a clause, and whether it is ruled out.

    "Never commit without asking", "ask before you commit" and "only commit if asked" come out the same.
    """
    opening = words[0] if words else ""
    ends = _CONDITIONS | _ENDS_AFTER.get(opening, set())
    negated = not _RULE_OUT_CLAUSE.isdisjoint(words) or (opening == "only" and not ends.isdisjoint(words))
    for word in words:
        if negated and (word in ends or word in _UNDOING):
            negated = False
        elif word in _RULE_OUT_NEXT:
            negated = True
        yield word, negated


def _terms(word: str, previous: str) -> set[str]:
    if word in ("just", "make", "go") and previous in ("use", "run", "with", "through", "in", "not", "of"):
        return {word}  # here it names a tool
    return set() if word in _UNSAID else keywords.terms(word)

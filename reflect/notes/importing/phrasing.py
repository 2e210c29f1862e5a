"""Telling, by its words alone, whether a sentence gives a rule and what a heading announces."""

import re
import tomllib
from enum import Enum, IntEnum
from pathlib import Path

from reflect.text import squeeze

_LISTS = {
    name: [entry.replace("_", " ") for entry in entries.split()]
    for name, entries in tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8")).items()
}
_WORDS = {name: frozenset(entries) for name, entries in _LISTS.items()}
_CODE = re.compile(r"`[^`]*`")
_WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_STRESS = re.compile(r"(`[^`]*`)|(?<![\w/*])(\*\*|\*|__)(?=\S)(.{1,300}?)(?<=\S)\2(?![\w/*])")
_DECORATION = re.compile(r"\A(?:\[[ xX]\]|\[![A-Z]+\]|\d{1,2}[.)](?= )|[^\w`\"'“(\[.@/~<$-])+")
_TICK = re.compile(r"\A(?:\[[ xX]\]|\[![A-Z]+\]|[❌✗✘🚫⛔✅✓✔⚠\ufe0f]+)\s*")
_THIS_FILE = re.compile(
    r"(?i)\b(?:this (?:file|document|guide|section)"
    r"|(?:these|the following) (?:guidelines|rules|instructions))\b"
)
_LABEL = re.compile(r"\A((?:`[^`]*`|[^`:：]){1,60}?)(?:: |： ?| [-–—→] )(?=\S)")
_CLAUSE_BREAK = re.compile(r"[,;:] | [-–—] ")
_FILE_NAME = re.compile(r"[\w@.*-]*(?:/\S*|\.\w{1,5})")


class Force(IntEnum):
    """How plainly a sentence is a rule."""

    NONE = 0
    ORDER = 1  # an imperative, which may just as well be a step or a feature
    RULE = 2


class Topic(Enum):
    """What a heading or a lead-in says of the text under it."""

    UNKNOWN = "unknown"
    RULES = "rules"
    DESCRIPTION = "description"


def plain(markdown: str) -> str:
    """On one line, without stress marks, links' addresses, or opening symbols. Code stays as it is."""
    text = _STRESS.sub(lambda found: found[1] or found[3], _LINK.sub(r"\1", squeeze(markdown)))
    return _DECORATION.sub("", text).strip()


def words(text: str) -> list[str]:
    """In lower case. A piece of code counts as the one word `code`."""
    return _WORD.findall(_CODE.sub(" code ", text).replace("’", "'").lower())


def without_emphasis(sentence: str) -> str:
    """Without an opening label such as "IMPORTANT:"."""
    label = _LABEL.match(sentence)
    return sentence[label.end() :] if label and set(words(label[1])) <= _WORDS["emphasis"] else sentence


def force(sentence: str) -> Force:
    """`sentence` is `plain`. After a label, as in "Imports: sort them", the rest is judged as well."""
    label = _LABEL.match(sentence)
    if label is None:
        return _force(sentence)
    rest = _force(sentence[label.end() :])
    if _names_a_thing(label[1]):  # "`make test`: run the tests" explains a command
        return Force.RULE if rest is Force.RULE and words(sentence[label.end() :])[0] != "use" else Force.NONE
    # "Build: `make`" opens with a verb, and orders nothing.
    own = _force(label[1])
    is_order = own is Force.RULE or len(words(label[1])) > 2
    return Force.RULE if forbids(label[1]) else max(rest, own if is_order else Force.NONE)


def is_convention(sentence: str, *, among_rules: bool) -> bool:
    """Whether a fragment such as "Tabs in Go files" is one. Further from a heading of rules it takes more."""
    label = _LABEL.match(sentence)
    claim = sentence[label.end() :] if label else sentence
    said = words(claim)
    if not said or len(words(sentence)) < 2 or sentence.endswith((":", "?")):
        return False
    if words(sentence)[0] in ("see", "example", "examples") or said[0] in _WORDS["finite"]:
        return False
    if _names_a_thing(claim) or (label and _names_a_thing(label[1])):
        return False
    return among_rules or not _WORDS["norms"].isdisjoint(said)


def is_other_script(sentence: str) -> bool:
    """A whole sentence in a script whose verbs we cannot read. In a list it is more often a rule than not."""
    letters = [letter for letter in _CODE.sub("", sentence) if letter.isalpha()]
    is_foreign = sum(letter > "\u036f" for letter in letters) > max(len(letters) / 2, 7)
    return is_foreign and sentence.endswith((".", "。")) and not _LABEL.match(sentence)


def is_condition(text: str) -> bool:
    """Such as "Before committing" or "When you add a route"."""
    said = words(text)
    return 1 < len(said) <= 15 and said[0] in _WORDS["conditions"] and said[1] != "to"


def forbids(text: str) -> bool:
    """Whether a heading or lead-in, such as "What not to do", makes a ban of each item under it."""
    said = words(text)
    if not said or {"&", "/"}.intersection(text) or "and" in said:  # "Do and don't"
        return False
    if len(said) <= 6 and (said[-2:] == ["to", "avoid"] or said[0] in _WORDS["banned"]):
        return True
    return not _WORDS["forbidding"].isdisjoint(said) and set(said) <= _WORDS["forbidding"] | _WORDS["filler"]


def is_approving(text: str) -> bool:
    """Whether it turns from the wrong way to the right one, as "Do" and "Use cents instead" do."""
    said = words(text)
    return "instead" in said or not _WORDS["approving"].isdisjoint(said[:1])


def is_negative(sentence: str) -> bool:
    """Whether a sentence is a ban by itself."""
    said = words(sentence)
    return said[:2] == ["do", "not"] or not {"no", *_WORDS["forbidding"]}.isdisjoint(said[:1])


def is_vague(title: str) -> bool:
    """Whether a rule needs its heading to be understood, as "Keep them short" or "camelCase" does."""
    said = words(title)
    is_fragment = len(said) < 5 and not _LABEL.match(title) and not force(title)
    return is_fragment or not {"it", "them", "they"}.isdisjoint(said[:3])


def is_generic(heading: str) -> bool:
    """Whether a heading, such as "Best practices", names no subject."""
    return set(words(heading)) <= {"always", "do", "best", "important", "critical", *_WORDS["rule_headings"]}


def is_neutral(heading: str) -> bool:
    """Whether a heading, such as "Code style", surely changes no rule under it. An unknown word might."""
    known = ("neutral", "rule_headings", "describing_headings", "emphasis", "filler")
    return all(word.isdigit() or any(word in _WORDS[name] for name in known) for word in words(heading))


def is_about_the_file(sentence: str) -> bool:
    """Such as "Follow these guidelines precisely", which means nothing once it is out of its file."""
    return bool(_THIS_FILE.search(sentence)) and len(words(sentence)) < 20


def undecorated(markdown: str) -> str:
    """Without an opening tick, cross or checkbox."""
    return _TICK.sub("", markdown)


def refers_back(sentence: str) -> bool:
    return not _WORDS["referring"].isdisjoint(words(sentence))


def topic(heading: str) -> Topic:
    said = words(heading)
    unspaced = any(mark in heading for mark in _LISTS["rule_headings_unspaced"])
    # The last word names the thing: "Architecture rules" are rules, and "Rule files" are files.
    for word in reversed(said):
        if word in _WORDS["rule_headings"]:
            return Topic.RULES
        if word in _WORDS["describing_headings"]:
            return Topic.DESCRIPTION
    return Topic.RULES if unspaced or forbids(heading) or (said and is_generic(heading)) else Topic.UNKNOWN


def _force(sentence: str) -> Force:
    said = words(sentence)
    if sentence.endswith("?") or not said:
        return Force.NONE
    spaced = f" {' '.join(said)} "
    if any(f" {phrase} " in spaced for phrase in _LISTS["obliging"]):
        return Force.RULE
    if any(mark in sentence for mark in _LISTS["obliging_unspaced"]):
        return Force.RULE
    first, *later = [words(clause) for clause in _CLAUSE_BREAK.split(_CODE.sub("code", sentence))]
    # After a condition any order counts. Further on in a description, only an unmistakable one does.
    others = [_opening_force(clause) for clause in later]
    if Force.RULE in others or (any(others) and first[:1] and first[0] in _WORDS["conditions"]):
        return Force.RULE
    return _opening_force(first)


def _opening_force(said: list[str]) -> Force:
    if said[:1] == ["please"] and said[2:]:
        return Force.RULE
    while said[:1] and said[0] in ("then", "first", "also", "only", "just", "so", "but", "you"):
        said = said[1:]
    if len(said) < 2 or said[:2] in (["use", "case"], ["use", "cases"], ["use", "of"]):
        return Force.NONE
    if any(" ".join(said[:length]) in _WORDS["commanding"] for length in (1, 2, 3)):
        return Force.RULE
    is_noun = not _WORDS["finite"].isdisjoint(said[1:3])
    return Force.ORDER if (said[0] == "no" or said[0] in _WORDS["verbs"]) and not is_noun else Force.NONE


def _names_a_thing(text: str) -> bool:
    """Whether it is nothing but code, paths or addresses."""
    outside = _CODE.sub("", re.sub(r"\([^()]*\)", "", text)).split()
    return all(_FILE_NAME.fullmatch(part) or not words(part) or "://" in part for part in outside)

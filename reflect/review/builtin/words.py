"""The word lists of `words.toml`, ready to match."""

import re
import tomllib
from importlib.resources import files

LISTS: dict[str, dict[str, list[str]]] = tomllib.loads(
    files(__package__).joinpath("words.toml").read_text(encoding="utf-8")
)


def either(section: str, name: str) -> str:
    """One list, as a pattern."""
    return "|".join(LISTS[section][name])


def _family(section: str, name: str) -> re.Pattern[str]:
    unspaced = f"|{either('unspaced', name)}" if name in LISTS["unspaced"] else ""
    return re.compile(rf"(?:(?<!\w)|(?=,))(?:{either(section, name)})(?!\w){unspaced}")


_FAMILIES = {name: _family(section, name) for section in ("cues", "signs") for name in LISTS[section]}
_TOPICS = {name: re.compile(rf"\b(?:{either('topics', name)})\b", re.IGNORECASE) for name in LISTS["topics"]}


def plain(text: str) -> str:
    """Lower case without apostrophes, so that "Don't" and "dont" are one word."""
    return text.lower().replace("'", "").replace("’", "")


def cues_in(text: str) -> frozenset[str]:
    """The families of phrases that occur in the text."""
    lowered = plain(text)
    return frozenset(name for name, pattern in _FAMILIES.items() if pattern.search(lowered))


def topics_of(text: str) -> list[str]:
    """The first two that the text names."""
    places = {topic: found.start() for topic, pattern in _TOPICS.items() if (found := pattern.search(text))}
    return sorted(places, key=places.__getitem__)[:2]

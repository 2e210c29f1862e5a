"""Loading and applying the rules in `rules/`, whose format `rules/parts.toml` explains."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from reflect.redact import _checks
from reflect.redact._spans import Span

_NUMBER_KINDS = ("phone", "card", "iban", "id")
_PERSONAL_KINDS = ("email", *_NUMBER_KINDS)
_NUMBER = re.compile(r"\d[ .-]?\d[ .-]?\d")
_LOOK_BACK = 240
_FOLDER = Path(__file__).with_name("rules")


@dataclass(frozen=True)
class Rule:
    kind: str
    pattern: str
    examples: list[str]
    cues: list[str] = field(default_factory=list)
    after: str = ""
    check: str = ""

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(_expanded(self.pattern), re.ASCII)

    @cached_property
    def _before(self) -> re.Pattern[str]:
        return re.compile(_expanded(self.after) + r"\Z", re.ASCII)

    def find(self, text: str) -> Iterator[Span]:
        agrees = getattr(_checks, self.check) if self.check else bool
        for match in self._compiled.finditer(text):
            start = match.start()
            if agrees(match) and (
                not self.after or self._before.search(text, max(0, start - _LOOK_BACK), start)
            ):
                yield Span(*match.span("value"), self.kind)


@cache
def rules() -> list[Rule]:
    """Of two that find the same value, the first names it."""
    names = ("tokens", "connections", "commands", "settings", "code", "prose", "personal")
    return [Rule(**rule) for name in names for rule in _read(name)["rule"]]


def find(text: str, *, personal: bool) -> Iterator[Span]:
    """The secrets that the rules find, or else the personal data."""
    lowered, has_number = text.lower(), _NUMBER.search(text)
    for rule in rules():
        if (rule.kind in _PERSONAL_KINDS) != personal or (rule.kind in _NUMBER_KINDS and not has_number):
            continue
        if not rule.cues or any(map(lowered.__contains__, rule.cues)):
            yield from rule.find(text)


def _expanded(pattern: str) -> str:
    joined = re.sub(r"\n *", "", pattern)
    return re.sub(r"\(\?&(\w+)\)", lambda part: _expanded(_read("parts")["parts"][part[1]]), joined)


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))

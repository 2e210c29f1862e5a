"""What every draft must pass, whoever wrote it."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reflect.guards.suggest import is_among
from reflect.kiln.proposal import Evidence
from reflect.kiln.skills import skill_problem
from reflect.redact import redact
from reflect.review.draft import Draft, Dropped
from reflect.text import clip, squeeze
from reflect.transcripts.session import Message, Session

SHAPELESS = Dropped("empty or shapeless")
INVENTED = Dropped("its quote is not in the session")
NOT_THE_PERSON = Dropped("only a tool result or the agent says it")
UNPROVEN_FIX = Dropped("no command was seen to fail and then another to work")

_TITLE_CHARS = 120
_LESSON_CHARS = {"create": 3000, "update": 20_000, "skill": 20_000}
_QUOTE_CHARS = 1000
_CONTEXT_CHARS = 300
_MARK_CHARS = 12
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--", "`*")
_SECOND_STEP = re.compile(r"\n|[.!?;,]\s|[。；，]\S|&&|\bthen\b")
# Scripts without spaces count a word to a character.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[^\W_]+")


@dataclass(frozen=True)
class Checked:
    draft: Draft
    evidence: list[Evidence]


class Checker:
    """Checks drafts against the part of a redacted session that starts at `start`."""

    def __init__(self, session: Session, start: int = 0, marks: Mapping[int, str] | None = None) -> None:
        self._marks = marks or {}
        self._session = session
        self._places = range(start, len(session.messages))

    def check(self, draft: Draft, base: str = "") -> Checked | Dropped:
        """The draft, tidied and with its evidence, or why it is dropped. `base` is what it updates."""
        draft = _tidied(draft)
        if _is_shapeless(draft):
            return SHAPELESS
        if not draft.quotes or not all(self._occurs(quote) for quote in draft.quotes):
            return INVENTED
        evidence = [found for quote in draft.quotes if (found := self.said_by_person(quote))]
        commands = []
        if draft.type == "fix" or draft.kind == "skill":
            commands = self._commands(draft.quotes, must_have_failed=draft.kind != "skill")
            if not (commands or evidence):
                return UNPROVEN_FIX
        is_proven_fix = commands and draft.kind == "create"  # which may well quote the error
        if not is_proven_fix and (not (evidence or commands) or self._copies_a_tool(draft.lesson, base)):
            return NOT_THE_PERSON
        return Checked(draft, evidence + commands)

    def said_by_person(self, quote: str) -> Evidence | None:
        wanted = _comparable(quote)
        if len(_WORD.findall(wanted)) < 2:  # "yes" occurs everywhere and proves nothing
            return None
        place = next((place for place, said in self._said.items() if wanted in said), None)
        return None if place is None else self._evidence(quote, place)

    @cached_property
    def _said(self) -> dict[int, str]:
        messages = self._session.messages
        return {
            place: _comparable(messages[place].text)
            for place in self._places
            if messages[place].role == "human"
        }

    @cached_property
    def _everything(self) -> str:
        return "\n".join(_comparable(f"{message.call} {message.text}") for message in self._session.messages)

    def _occurs(self, quote: str) -> bool:
        wanted = _comparable(quote)
        return any(wanted in said for said in self._said.values()) or wanted in self._everything

    def _commands(self, quotes: Sequence[str], *, must_have_failed: bool) -> list[Evidence]:
        """The quoted calls, if one worked and, for a fix, a different one failed before it."""
        messages = self._session.messages
        calls = {place: _comparable(messages[place].call) for place in self._places if messages[place].call}
        runs = [
            (place, quote)
            for quote, wanted in ((quote, _comparable(quote)) for quote in quotes)
            for place, call in calls.items()
            if wanted in call and not messages[place].rejected
        ]
        worked = sorted(run for run in runs if not messages[run[0]].failed)
        if not must_have_failed:
            return [self._evidence(quote, place) for quote, place in {q: p for p, q in worked}.items()]
        for failed_at, failing in sorted(run for run in runs if messages[run[0]].failed):
            for worked_at, working in worked:
                if worked_at > failed_at and working != failing:
                    return [self._evidence(failing, failed_at), self._evidence(working, worked_at)]
        return []

    def _copies_a_tool(self, lesson: str, base: str) -> bool:
        """A real quote can be pinned to a rule that was lifted from a file or web page."""
        messages = self._session.messages
        added = _phrases(lesson) - _phrases(base)
        foreign = added - _phrases(" ".join([*self._said.values(), *(message.call for message in messages)]))
        results = (message.text for message in messages if foreign and message.role == "tool")
        copied = {phrase for result in results for phrase in foreign & _phrases(result)}
        return len(copied) > len(added) / 2

    def _evidence(self, quote: str, place: int) -> Evidence:
        messages = self._session.messages
        message = messages[place]
        if message.role == "tool":
            before, after = "", ("failed: " if message.failed else "worked: ") + _brief(message.text)
        else:
            earlier = [
                m for m in messages[max(place - 4, 0) : place] if m.role != "human" and (m.text or m.call)
            ]
            later = [m for m in messages[place + 1 : place + 8] if m.role == "assistant" and m.text]
            before = _ending(earlier[-1]) if earlier else ""
            after = _brief(later[0].text) if later else ""
        session = self._session
        at = message.time or session.started
        # A history of prompts has marks of its own, which no transcript shares.
        turn = "" if session.prompts_only else self._marks.get(place, "")[:_MARK_CHARS]
        refused = _refused_before(messages, place)
        return Evidence(
            clip(quote, _QUOTE_CHARS), session.id, session.format, at, before, after, turn, refused
        )


def _refused_before(messages: Sequence[Message], place: int) -> str:
    """The command that the person refused or interrupted, and objected to.

    People also stop a call only to get a word in. Then they let its like pass afterwards.
    """
    if place == 0 or messages[place].role != "human":
        return ""
    last = messages[place - 1]
    was_stopped = last.rejected or messages[place].occasion == "interruption"
    if not (last.shell and was_stopped):
        return ""
    refused = last.call[:_CONTEXT_CHARS]
    passed = [message.call for message in messages[place:] if message.shell and not message.rejected]
    return "" if is_among(refused, passed) else refused


def _tidied(draft: Draft) -> Draft:
    if draft.kind == "skill" and not _SECOND_STEP.search(draft.lesson.strip()):
        draft = replace(draft, kind="create", target="")  # a lone rule, which as a skill is never recalled
    tags = [re.sub(r"[^\w/]+", "-", redact(tag).lower()).strip("-") for tag in draft.tags]
    quotes = [quote.strip() for quote in draft.quotes if _comparable(quote)]
    return replace(
        draft,
        title=clip(squeeze(redact(draft.title)), _TITLE_CHARS),
        lesson=redact(draft.lesson).strip(),
        why=redact(draft.why),
        instead=redact(draft.instead),
        quotes=list(dict.fromkeys(quotes)),
        tags=list(dict.fromkeys(tag for tag in tags if 0 < len(tag) <= 40))[:6],
        confidence=0.5 if math.isnan(draft.confidence) else round(min(max(draft.confidence, 0), 1), 2),
    )


def _is_shapeless(draft: Draft) -> bool:
    def words(content: str) -> set[str]:
        return set(_WORD.findall(re.sub(r"\[redacted[^\]]*\]", "", content.lower())))

    if draft.kind == "skill" and skill_problem(draft.target, draft.why or draft.title):
        return True
    too_long = len(draft.body) > _LESSON_CHARS[draft.kind]
    return too_long or len(words(draft.title)) < 2 or len(words(draft.lesson)) < 2


def _comparable(content: str) -> str:
    """Models straighten quotation marks, drop markup and end with a full stop. None of that is invention."""
    plain = unicodedata.normalize("NFKC", content).translate(_TYPOGRAPHY).casefold()
    return squeeze(plain).strip("\"'. ")


def _phrases(content: str) -> set[str]:
    words = _WORD.findall(_comparable(content))
    return {" ".join(words[start : start + 4]) for start in range(len(words) - 3)}


def _brief(content: str) -> str:
    return clip(squeeze(content), _CONTEXT_CHARS)


def _ending(message: Message) -> str:
    if message.role == "tool":
        return _brief(f"{message.tool}: {message.call or message.text}")
    said = squeeze(message.text)
    return said if len(said) <= _CONTEXT_CHARS else "…" + said[-_CONTEXT_CHARS:].split(" ", 1)[-1]

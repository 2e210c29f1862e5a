"""A command that failed, and the changed command that then worked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reflect.redact import PLACEHOLDER_START
from reflect.review.builtin import commands
from reflect.review.builtin.phrasing import TITLE_LENGTH
from reflect.review.builtin.surroundings import brevity_of
from reflect.review.builtin.thresholds import DOUBTFUL, SURE, WORTH_KEEPING
from reflect.review.draft import Draft
from reflect.sentences import split_sentences
from reflect.text import clip, squeeze
from reflect.transcripts.session import Message

_LOOK_AHEAD = 14  # messages
_AFTERWORD = 2  # messages
_LONGEST_COMMAND = 300
_EDITING_TOOL = re.compile(r"edit|write|patch|replace|create", re.IGNORECASE)
_NARRATION = re.compile(
    r"(?:let me|let's|i'll|i will|i'm going|now\b|trying|retrying|ok\b|sorry)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class _Fix:
    failing: Message
    working: Message  # the changed command, or a step that the unchanged one needed first
    between: Sequence[Message]
    prerequisite: bool

    @property
    def added(self) -> list[str]:
        return commands.added_words(self.failing.call, self.working.call)


def find_fixes(messages: Sequence[Message], start: int, already_said: Sequence[str]) -> list[Draft]:
    """One draft for each distinct change, unless the person stated it as a lesson themself."""
    said = set(re.findall(r"[\w./=-]*\w", " ".join(already_said)))
    fixes: dict[str, _Fix] = {}
    for worked_at, fix in _fixes(messages):
        if worked_at >= start and not (fix.added and fix.added[0] in said):
            fixes.setdefault(" ".join(fix.added), fix)
    return [_draft(fix, _confidence(fix, messages)) for fix in fixes.values()]


def _fixes(messages: Sequence[Message]) -> Iterator[tuple[int, _Fix]]:
    """Each with the place of its working command. Of several failed tries, the first stands for all."""
    worked_at = -1
    for index, message in enumerate(messages):
        if index <= worked_at or not _is_command(message) or not commands.does_work(message.call):
            continue
        following = messages[index + 1 : index + 1 + _LOOK_AHEAD]
        fix = _fix_for(message, following) if commands.has_failed(message) else None
        if fix and _is_lasting(fix, following[: len(fix.between) + 1 + _AFTERWORD]):
            worked_at = index + 1 + len(fix.between)
            yield worked_at, fix


def _fix_for(failing: Message, following: Sequence[Message]) -> _Fix | None:
    steps: list[Message] = []
    for place, message in enumerate(following):
        if message.role == "tool" and not message.shell and _EDITING_TOOL.search(message.tool):
            return None  # The edit may be what helped.
        if not _is_command(message) or commands.has_failed(message):
            continue
        if commands.core(message.call) == commands.core(failing.call):
            if len(steps) == 1 and commands.is_preparation(steps[0].call):
                return _Fix(failing, steps[0], following[:place], prerequisite=True)
            return None
        if commands.same_job(failing, message.call):
            real = commands.is_real_change(failing.call, message.call)
            return _Fix(failing, message, following[:place], prerequisite=False) if real else None
        if commands.changes_things(message.call):
            steps.append(message)
    return None


def _is_command(message: Message) -> bool:
    brief = 0 < len(message.call) <= _LONGEST_COMMAND and "\n" not in message.call.strip()
    return message.shell and brief and not message.rejected and PLACEHOLDER_START not in message.call


def _is_lasting(fix: _Fix, around: Sequence[Message]) -> bool:
    """Not if either party put the failure down to this machine or this moment."""
    if any(commands.blames_setting(message.text) for message in around if message.role != "tool"):
        return False
    return commands.is_lasting(fix.failing, fix.working.call, _explanation(fix))


def _draft(fix: _Fix, confidence: float) -> Draft:
    failing, working = commands.core(fix.failing.call), commands.core(fix.working.call)
    error = commands.error_line(fix.failing.text).replace("`", "'")
    failure = f"failed with `{error}`." if error else "failed."
    why = _explanation(fix)
    return Draft(
        title=_title(fix, failing, working),
        lesson=f"Run `{working}`{' first' if fix.prerequisite else ''}. The earlier `{failing}` {failure}",
        quotes=[fix.failing.call, fix.working.call],
        type="fix",
        why=why,
        tags=["fix", *filter(None, [commands.program_tag(working)])],
        confidence=confidence,
    )


def _confidence(fix: _Fix, messages: Sequence[Message]) -> float:
    """A command that works after one that failed is usually chance, the more so among many commands."""
    if fix.prerequisite:
        is_plain = commands.blames_project(_explanation(fix))
    else:
        is_plain = commands.has_plain_cause(fix.failing, fix.working.call)
    if is_plain and brevity_of(messages) == 1:
        return SURE
    return DOUBTFUL if is_plain or fix.prerequisite else WORTH_KEEPING


def _title(fix: _Fix, failing: str, working: str) -> str:
    job, added = commands.job_name(failing), " ".join(fix.added)
    if fix.prerequisite:
        titles = [f"Run `{working}` before `{failing}`", f"Run `{working}` before `{job}`"]
    elif commands.added_words(working, failing):
        titles = [f"Run `{working}`, not `{failing}`", f"Run `{job}` with `{added}`"]
    elif working.endswith(failing) and "=" not in added and "&&" not in working:
        titles = [f"Run `{job}` through `{added}`"]
    else:
        titles = [f"Run `{working}`"] if "&&" in working else [f"Run `{job}` with `{added}`"]
    return next((title for title in titles if len(title) <= TITLE_LENGTH), clip(titles[-1], TITLE_LENGTH))


def _explanation(fix: _Fix) -> str:
    """The assistant's last diagnosis before the command that worked."""
    for message in reversed(fix.between):
        if message.role == "assistant" and message.text:
            sentences = split_sentences(squeeze(message.text[:600]))
            if kept := [text for text in sentences if not _NARRATION.match(text) and text.endswith(".")]:
                return clip(" ".join(kept[:2]), 300)
    return ""

"""What was going on around a human turn."""

import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reflect.review.builtin.words import plain
from reflect.transcripts.session import Message

_PROMISE = re.compile(
    r"\b(?:from now on|going forward|in (?:the )?future|next time|from here on|wont happen again|noted\b"
    r"|(?:ill|i will) (?:remember|always|never|keep (?:that|this) in mind|stick to|avoid|stop)"
    r"|saved? (?:\w+ )?to memory)"
)
_CONCESSION = re.compile(
    r"\b(?:you(?:re| are) (?:\w+ )?right|sorry|apolog|my (?:mistake|bad)|i should(?:nt| not)? have)"
)
_MEMORY_FILE = re.compile(r"(?:CLAUDE|AGENTS|GEMINI)\.md$|/memory/|/rules/|\.cursorrules$")
_COMMAND_WORD = re.compile(r"[a-z][\w-]{2,}")
_REPLY_READ = 400  # characters
_TURN_READ = 2000
_RECENT_TURNS = 30
_SOON = 6  # messages
# The sizes of a short session and of a long one.
_MESSAGES = (18, 30)
_CHARACTERS = (1500, 3000)  # of what the person and the agent said


@dataclass(frozen=True, slots=True)
class Turn:
    index: int  # among the session's messages
    message: Message
    before: Sequence[Message]  # since the previous human turn
    after: Sequence[Message]  # until the next one
    opening: bool
    repeated: bool  # much like a recent turn

    @property
    def last_action(self) -> Message | None:
        """The call that the person most likely answers: one they refused or name, else none."""
        calls = [message for message in self.before if message.role == "tool" and message.call]
        if calls and (calls[-1].rejected or self.message.occasion in ("interruption", "rejection")):
            return calls[-1]
        said = set(_COMMAND_WORD.findall(self.message.text[:_TURN_READ].lower()))
        return next((call for call in reversed(calls) if call.shell and said & _verbs(call.call)), None)

    @property
    def context(self) -> set[str]:
        asked = next((m.text for m in reversed(self.before) if m.role == "assistant" and m.text), "")
        reply = plain(
            next((m.text for m in self.after if m.role == "assistant" and m.text), "")[:_REPLY_READ]
        )
        refused = self.message.occasion == "rejection" or any(
            message.rejected for message in self.before[-2:]
        )
        holds = {
            "opening": self.opening,
            "repeated": self.repeated,
            "interrupted": self.message.occasion == "interruption" and not refused,
            "refused": refused,
            "asked": self.message.occasion == "answer" or asked.rstrip().endswith("?"),
            "promised": bool(_PROMISE.search(reply)),
            "recorded": any(not m.shell and _MEMORY_FILE.search(m.call) for m in self.after[:_SOON]),
            "conceded": bool(_CONCESSION.search(reply)),
        }
        return {name for name, held in holds.items() if held}


def brevity_of(messages: Sequence[Message]) -> float:
    """1 for a short session and 0 for a long one, which a bare list of prompts is taken to be."""
    if all(message.role == "human" for message in messages):
        return 0
    said = sum(len(message.text) for message in messages if message.role != "tool")
    return min(_shortness(len(messages), *_MESSAGES), _shortness(said, *_CHARACTERS))


def _shortness(size: int, short: int, long: int) -> float:
    return math.log(long / min(max(size, short), long)) / math.log(long / short)


def turns_of(messages: Sequence[Message]) -> Iterator[Turn]:
    """Each human message, with what came before and after it."""
    places = [index for index, message in enumerate(messages) if message.role == "human"]
    bounds = [-1, *places, len(messages)]
    recent: deque[set[str]] = deque(maxlen=_RECENT_TURNS)
    for previous, index, following in zip(bounds, places, bounds[2:], strict=False):
        before, after = messages[previous + 1 : index], messages[index + 1 : following]
        words = set(re.findall(r"\w{3,}", plain(messages[index].text[:_TURN_READ])))
        repeated = any(len(words & said) > len(words | said) / 3 for said in recent)
        recent.append(words)
        yield Turn(index, messages[index], before, after, opening=previous < 0, repeated=repeated)


def _verbs(command: str) -> set[str]:
    """The program and subcommand of each step, as `git` and `stash`."""
    steps = (step.split()[:2] for step in re.split(r"&&|;", command[:500]))
    return {word for words in steps if words[:1] != ["cd"] for word in words if _COMMAND_WORD.fullmatch(word)}

"""Plain text or markdown in which labels such as `User:` name the speakers."""

import re
from collections.abc import Iterator

from reflect.transcripts.builder import Builder
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source
from reflect.transcripts.turns import headers, split_turns

_HUMAN = "user|human|you|me"
_ASSISTANT = (
    "assistant|ai|agent|bot|claude(?: code)?|chatgpt|gpt|gemini|(?:github )?copilot|codex|cursor|model"
)
_TIME = r"(?:\[[\d:T .Z/+-]{4,35}(?:[AP]M)?\] ?)?"
_NAME = (
    rf"(?:[^\w\s#*>\[`|+-]{{1,3}} )?(?:(?P<human>{_HUMAN})|(?P<assistant>{_ASSISTANT})|(?P<tool>tool)|system)"
    r"(?: said)?(?: \([^()\n]{1,60}\)| - \d[^\n*]{3,40})?"
)
# A file is read in one style only, so that a line of another inside a turn stays part of it.
_STYLES = tuple(
    re.compile(f"^{style}", re.M | re.I)
    for style in (
        rf"#{{1,6}} (?:\*\*)?{_NAME}(?:(?:\*\*)?[ \t]*$|:(?:\*\*)?)",
        rf"(?:> |- )?{_TIME}(?:\*\*|__){_NAME}(?::(?:\*\*|__)|(?:\*\*|__)(?::|[ \t]*$))",
        rf"{_TIME}\[{_NAME}\](?!\():?",
        rf"(?:> )?{_TIME}{_NAME} ?[:：](?!//)",
    )
)
_FRONT_MATTER = re.compile(r"---\n.*?\n---\n", re.S)


def recognises(head: str) -> bool:
    return _style(_body(head)) is not None


def read(source: Source) -> Iterator[Session]:
    builder = Builder("text")
    style = _style(_body(source.head)) or _STYLES[-1]
    for header, body in split_turns(_body(source.text()), style):
        if header["human"]:
            builder.human(body)
        elif header["assistant"]:
            builder.assistant(body)
        elif header["tool"]:
            builder.result("", body)
        else:
            builder.system(body)
    yield builder.finish()


def _body(text: str) -> str:
    """Front matter is left out, since `user:` and `model:` are common keys."""
    front_matter = _FRONT_MATTER.match(text)
    is_a_turn = front_matter and front_matter[0].startswith("---\n\n")
    return text[front_matter.end() :] if front_matter and not is_a_turn else text


def _style(text: str) -> re.Pattern[str] | None:
    """The style that starts first, among those in which there is a conversation."""
    starts = {}
    for style in _STYLES:
        labels = list(headers(text, style))
        humans = sum(bool(label["human"]) for label in labels)
        if humans and (any(label["assistant"] for label in labels) or labels[0].start() == 0):
            starts[style] = labels[0].start()
    return min(starts, key=starts.__getitem__, default=None)

"""A session in brief: all that the person said, and enough around it to see why."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from reflect.text import counted, squeeze
from reflect.transcripts.session import Message, Session

_OCCASIONS = {
    "prompt": "PERSON",
    "interruption": "PERSON (interrupting)",
    "rejection": "PERSON (refusing that call)",
    "answer": "PERSON (answering)",
}
_PASTED_LINES_KEPT = 3  # at each end of a run
_PASTED_LINE_CHARS = 300
_CALLS_KEPT = 2  # at each end of an exchange
_FAILURES_KEPT = 6
_CALL_CHARS = 100
_FIX_CHARS = 240
_ERROR_CHARS = 200
_FIRST_REPLY_CHARS = 250
_LAST_REPLY_CHARS = 500
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
_MACHINE_LINE = re.compile(
    r"""^(?:\s{2,}[^\s*-]|\t|\s*(?:```|[\[{}\]<>$#@|+]|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|at\ \S+\ \(|File\ "
        |(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|(?:PASS|FAIL)(?:ED)?|E)\b|npm\ (?:ERR|WARN)|---|===))
        |[;{}]\s*$|\.\w{1,4}:\d+""",
    re.VERBOSE,
)


def exchanges(session: Session, start: int = 0) -> list[str]:
    """One text for each human turn from `start` on, with what the agent did in answer."""
    messages = session.messages
    turns = [place for place in range(start, len(messages)) if messages[place].role == "human"]
    blocks = [
        "\n".join([_person_line(messages[place]), *_agent_lines(messages[place + 1 : end])])
        for place, end in zip(turns, [*turns[1:], len(messages)], strict=False)
    ]
    first = turns[0] if turns else len(messages)
    previous = max((place for place in range(first) if messages[place].role == "human"), default=-1)
    lead = list(_agent_lines(messages[previous + 1 : first]))
    if previous >= 0:
        lead = ["(Earlier turns were reviewed before. They ended like this.)", *lead[-2:]]
    return ["\n".join([*lead, *blocks[:1]]), *blocks[1:]] if lead else blocks


def in_parts(blocks: Sequence[str], fits: Callable[[str], bool]) -> list[str]:
    """Pack exchanges into as few texts as fit. One that is too long alone is split, and nothing is cut."""
    whole = "\n\n".join(blocks)
    if fits(whole):
        return [whole] if whole else []
    parts: list[str] = []
    for piece in (piece for block in blocks for piece in _pieces(block, fits)):
        if parts and fits(joined := f"{parts[-1]}\n\n{piece}"):
            parts[-1] = joined
        else:
            parts.append(piece)
    return parts


def halves(part: str) -> tuple[str, str]:
    """Split near the middle: between exchanges if possible, else between lines, sentences or words."""
    middle, reach = len(part) // 2, len(part) // 4
    cuts = (part.find(mark, middle - reach, middle + reach) for mark in ("\n\nPERSON", "\n", ". ", " "))
    cut = next((found + 1 for found in cuts if found > 0), middle)
    first, second = part[:cut].rstrip(), part[cut:].strip()
    speakers = re.findall(r"(?m)^(PERSON|AGENT|CALL)", first)
    if speakers and not re.match("PERSON|AGENT|CALL", second):
        second = f"{speakers[-1]} (continued): {second}"
    return first, second


def _pieces(block: str, fits: Callable[[str], bool]) -> list[str]:
    if len(block) < 200 or fits(block):
        return [block]
    return [piece for half in halves(block) for piece in _pieces(half, fits)]


def _person_line(message: Message) -> str:
    # Further lines are indented, so that pasted text cannot pose as another speaker.
    return f"{_OCCASIONS[message.occasion]}: " + "\n  ".join(without_pasted(message.text))


def without_pasted(turn: str) -> Iterator[str]:
    """A turn's lines, with each run of pasted log or code shortened to its two ends."""
    for pasted, run in groupby(filter(str.strip, turn.splitlines()), _is_pasted):
        lines = list(run)
        if pasted and len(lines) > 2 * _PASTED_LINES_KEPT + 1:
            omitted = f"[{counted(len(lines) - 2 * _PASTED_LINES_KEPT, 'pasted line')} omitted]"
            lines = [*lines[:_PASTED_LINES_KEPT], omitted, *lines[-_PASTED_LINES_KEPT:]]
        yield from (_ends(line, _PASTED_LINE_CHARS) if pasted else line for line in lines)


def own_lines(turn: str) -> list[str]:
    """A turn's lines, without fenced or quoted text, logs and code."""
    lines = _FENCED.sub("", turn).splitlines()
    return [line for line in lines if line.strip() and not _is_pasted(line)]


def _is_pasted(line: str) -> bool:
    sample = line[:400]
    wordy = sum(char.isalpha() or char.isspace() for char in sample) / len(sample)
    return wordy < 0.7 or (len(line) < 400 and bool(_MACHINE_LINE.search(sample)))


def _agent_lines(messages: Sequence[Message]) -> Iterator[str]:
    replies = [
        place for place, message in enumerate(messages) if message.role == "assistant" and message.text
    ]
    calls = [place for place, message in enumerate(messages) if message.role == "tool"]
    fixes = _failures_and_fixes(messages, calls)
    kept = {*replies[:1], *replies[-1:], *calls[:_CALLS_KEPT], *calls[-_CALLS_KEPT:], *fixes}
    omitted = 0
    for place, message in enumerate(messages):
        if place not in kept:
            omitted += message.role == "tool"
            continue
        if omitted:
            yield f"[{counted(omitted, 'call')} omitted]"
            omitted = 0
        if message.role == "tool":
            yield _call_line(message, _FIX_CHARS if place in fixes else _CALL_CHARS)
        else:
            length = _LAST_REPLY_CHARS if place == replies[-1] else _FIRST_REPLY_CHARS
            yield f"AGENT: {_ends(message.text, length)}"


def _failures_and_fixes(messages: Sequence[Message], calls: list[int]) -> set[int]:
    """Failed calls, commands first, each with the later success that is most like it."""
    failures = [number for number, place in enumerate(calls) if messages[place].failed]
    kept = set()
    for number in sorted(failures, key=lambda number: not messages[calls[number]].shell)[:_FAILURES_KEPT]:
        failure = messages[calls[number]]
        words = set(failure.call.split())
        later = {
            place: len(words & set(messages[place].call.split()))
            for place in calls[number + 1 : number + 12]
            if messages[place].tool == failure.tool and not messages[place].failed
        }
        kept |= {calls[number], *sorted(later, key=lambda place: -later[place])[:1]}
    return kept


def _call_line(message: Message, length: int) -> str:
    outcome = "REFUSED by the person" if message.rejected else "ok"
    if message.failed and not message.rejected:
        outcome = f"FAILED: {_ends(message.text, _ERROR_CHARS)}"
    return f"CALL {squeeze(message.tool)}: {_ends(message.call, length)} -> {outcome}"


def _ends(content: str, length: int) -> str:
    line = squeeze(content)
    return line if len(line) <= length else f"{line[: length * 3 // 5]} […] {line[-length * 2 // 5 :]}"

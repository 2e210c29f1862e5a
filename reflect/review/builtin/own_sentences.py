"""The sentences that a person wrote in a turn, without what they pasted into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

from reflect.redact import PLACEHOLDER_START
from reflect.review.builtin.words import cues_in
from reflect.sentences import QUOTATION, split_sentences

_LONGEST_LINE = 4000
_LONGEST_SENTENCE = 600
# Past this a turn holds a document, and the person's own words stand before or after it.
_MOST_SENTENCES = 40
_KEPT_AT_EACH_END = 8
_SHORTEST_REPORT = 140

_WRAP_OR_BREAK = re.compile(
    r" (?:the|an?|and|or|to|of|with|are|not|never|always) ?\r?\n(?=[a-z])|(?P<break>\n)"
)
_FENCE = re.compile(r'```|~~~|"""')
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]{0,40})(?: [^<>]{0,200})?>")
_HEADING = re.compile(r"#{1,6} \S|(?:From|Subject|To|Sent|Date): \S|-{3,} ?(?:Forwarded|Original)|-{3,}$")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +")
_MACHINE_LINE = re.compile(
    r"""[>$❯➜│┃|⎿⏺●✓✔✗✘×⚠+@{}]|//|/\*|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d|\[[\w:-]{2,20}\][ :]
    |(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED|PASS|TRACE)\b|npm\ (?:ERR|WARN|warn|error)
    |(?:[\w.]{0,60}(?:Error|Exception|Warning)|error|warning|fatal|hint|panic|remote)(?:\[\w{1,9}\])?:
    |Traceback\ |File\ "|at\ \S{1,200}\ ?\(|\S{1,200}:\d+[:\ ]
    |(?:def|func|fn|const|let|var)\ \w{1,60}\ ?[(=]""",
    re.VERBOSE,
)
_SOURCE = (
    r"e-?mail|message|comment|review|issue|ticket|readme|docs?|page|post|article|thread|text|letter|output"
    r"|logs?|error|transcript|excerpt|snippet|draft|paragraph|feedback|reply|response|prompt|file|policy|memo"
)
_INTRODUCES_PASTE = re.compile(
    rf"""\b(?:(?<!i\ )(?<!we\ )(?:says|said|wrote|writes|sent|replied|posted|reads|commented|suggest(?:s|ed))
        |pasted|pasting|forwarded|forwarding|copied\ from|found\ this|got\ this|i\ get|i\ got
        |(?:here'?s|here\ are|(?:here|below|this)\ is|from|following|another)\ (?:\S+\ ){{0,4}}(?:{_SOURCE})
        |(?:summari[sz]e|translate|proofread|rewrite|rephrase|shorten|reword|explain|tidy|polish)\ th\w+
        |(?:comment|feedback|review|message|e-?mail)s?\ from
    )\b[^:.?!\n]{{0,50}}:(?=\s|$)""",
    re.VERBOSE | re.IGNORECASE,
)
_PAUSE = re.compile(r"[,:;] | [-–—] ")
_BEFORE_ASIDE = re.compile(r"(?<=\w)[,;] (?=(?:and |oh )?(?:also|btw|by the way)\b|oh and )")
_QUESTION = re.compile(r"[?？]\W{0,3}$|, (?:right|yeah|correct)$")
_PERSONAL = re.compile(r"\b(?:i|we|our|my|me|us|you|please|let'?s|don'?t)\b(?!\.e)", re.IGNORECASE)
_IDENTIFIER = re.compile(r"`|[a-z][A-Z][a-z]|[A-Za-z]_[A-Za-z]|\w\(\)")
_FINDING = re.compile(
    r"\b(?:but|however|consider|caus(?:es?|ing)|as a result|this (?:means|will|can|could|may)"
    r"|incorrectly|silently"
    r"|leading to|making|whereas)\b",
    re.IGNORECASE,
)
_SUGGESTION = re.compile(r"\. Consider \w+ing ")
_WORD = re.compile(r"[^\W\d_]{2}")


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str  # verbatim
    line: int
    listed: bool = False  # it opens an item of a list


def sentences_of(turn: str) -> list[Sentence]:
    """Those that the person typed. Code, logs, documents and review bots' findings are left out."""
    found = []
    for number, line in _written_lines(turn):
        bullet = _BULLET.match(line)
        for place, text in enumerate(split_sentences(line[bullet.end() :] if bullet else line, wrapped=True)):
            if len(text) <= _LONGEST_SENTENCE and _WORD.search(text):
                found.append(Sentence(text, number, listed=bool(bullet) and place == 0))
    if len(found) > _MOST_SENTENCES:
        found = found[:_KEPT_AT_EACH_END] + found[-_KEPT_AT_EACH_END:]
    paragraphs = [list(sentences) for _, sentences in groupby(found, key=lambda sentence: sentence.line)]
    return [
        part for group in paragraphs if not _is_report(group) for whole in group for part in _parts(whole)
    ]


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


def _is_report(paragraph: list[Sentence]) -> bool:
    """A review bot's finding: long, impersonal, about named code, and more polished than typing."""
    text = " ".join(sentence.text for sentence in paragraph)
    if len(text) < _SHORTEST_REPORT or not text.endswith(".") or _PERSONAL.search(text):
        return False
    return bool(_SUGGESTION.search(text) or (_IDENTIFIER.search(text) and _FINDING.search(text)))


def _parts(sentence: Sentence) -> list[Sentence]:
    """Cut a run-on sentence where it turns to another matter or to a secret, and after "scratch that"."""
    text = sentence.text
    blanked = with_quotations_blanked(text)
    cuts = {found.end() for found in _BEFORE_ASIDE.finditer(blanked)}
    for comma in islice(_PAUSE.finditer(blanked), 2):
        if "retracts" in cues_in(text[: comma.start()]):
            cuts.add(comma.end())
            break
    if (secret := blanked.find(PLACEHOLDER_START)) > 0 and (comma_at := blanked.rfind(", ", 0, secret)) > 0:
        cuts.add(comma_at + 2)
    bounds = pairwise([0, *sorted(cuts), len(text)])
    return [
        Sentence(text[a:b].rstrip(" ,;"), sentence.line, sentence.listed and not a)
        for a, b in bounds
        if a < b
    ]


def without_long_quotations(text: str) -> str:
    """A quoted term belongs to the rule; a quoted sentence is someone else's."""
    return QUOTATION.sub(lambda found: '"..."' if _is_speech(found[0]) else found[0], text)


def with_quotations_blanked(text: str) -> str:
    """The same length, so that a place found in it holds for `text`."""
    return QUOTATION.sub(lambda found: "X" * len(found[0]), text)


def _is_speech(quotation: str) -> bool:
    return not quotation.startswith("`") and quotation.count(" ") >= 5


def _written_lines(turn: str) -> Iterator[tuple[int, str]]:
    lines = list(_outside_blocks(turn))
    for place, (number, line) in enumerate(lines):
        if len(line) > _LONGEST_LINE or not _is_prose(line):
            continue
        if _HEADING.match(line):
            yield from _closing_remark(lines[place + 1 :])
            return
        introduction = _INTRODUCES_PASTE.search(with_quotations_blanked(line))
        if not introduction:
            yield number, line.strip()
            continue
        yield number, line[: introduction.end()].strip()
        if not _has_plain_end(line[introduction.end() :], lines[place + 1 : place + 3]):
            yield from _closing_remark(lines[place + 1 :])
            return
        if rest := _after_quotation(line[introduction.end() :].strip()):
            yield number, rest


def _has_plain_end(rest_of_line: str, following: list[tuple[int, str]]) -> bool:
    """Whether what is pasted here is quoted, fenced or machine output, so that we can tell where it stops."""
    if rest_of_line.strip():
        return bool(QUOTATION.match(rest_of_line.strip()))
    first = next((line for _, line in following if line.strip()), "")
    return not _is_prose(first) or bool(QUOTATION.fullmatch(first.strip()))


def _after_quotation(text: str) -> str:
    quotation = QUOTATION.match(text)
    return text[quotation.end() :].lstrip(" .,-") if quotation else ""


def _closing_remark(pasted: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A last paragraph that is plainly typed: documents do not open theirs in lower case."""
    if len(pasted) > 2 and not pasted[-2][1].strip():
        number, line = pasted[-1]
        if line[:1].islower() and len(line) <= _LONGEST_LINE and _is_prose(line):
            yield number, line.strip()


def _outside_blocks(turn: str) -> Iterator[tuple[int, str]]:
    """The lines of a turn, where a fenced or tagged block leaves only its first."""
    closing = ""
    last_closing_tag = {found[0]: found.start() for found in re.finditer(r"</[\w-]{1,41}>", turn)}
    offset = 0
    for number, line in enumerate(_lines(turn.rstrip())):
        stripped = line.strip()
        if closing:
            closing = "" if closing in stripped else closing
        elif fence := _FENCE.search(stripped):
            closing = fence[0] if stripped.count(fence[0]) % 2 else ""
            yield number, stripped[: fence.start()]
            yield number, "{}"
        elif (tag := _OPENING_TAG.match(stripped)) and last_closing_tag.get(f"</{tag[1]}>", -1) > offset:
            closing = "" if f"</{tag[1]}>" in stripped else f"</{tag[1]}>"
            yield number, "{}"
        else:
            yield number, line.rstrip()
        offset += len(line) + 1


def _lines(text: str) -> list[str]:
    """A line that was wrapped in mid-phrase stays one line."""
    ends = [found.start() for found in _WRAP_OR_BREAK.finditer(text) if found["break"]]
    return [text[start + 1 : end] for start, end in pairwise([-1, *ends, len(text)])]


def _is_prose(line: str) -> bool:
    stripped = line.strip()[:_LONGEST_LINE]
    if _HEADING.match(stripped):
        return True
    if not stripped or (line.startswith(("    ", "\t")) and not _BULLET.match(stripped)):
        return False
    if _MACHINE_LINE.match(stripped) or stripped.endswith(("{", ");", "},", " \\")):
        return False
    plain = with_quotations_blanked(stripped)
    return sum(character.isalpha() or character == " " for character in plain) >= 0.7 * len(plain)

"""Tool calls and their output, in brief."""

import json
import re
import shlex

from reflect.text import well_formed, without_escapes
from reflect.transcripts.injected import strip_injected
from reflect.transcripts.shapes import Record, embedded, first_string

OUTPUT_CHARACTERS = 2000
_ARGUMENT_CHARACTERS = 300
_SHELL_TOOLS = re.compile(r"(?i)bash|shell|terminal|exec_command|execute_command|run_command|container\.exec")
_MAIN_ARGUMENTS = ("pattern", "query", "file_path", "filePath", "absolute_path", "path", "url", "description")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.M)
_PRIVATE = re.compile(r"<(/?)(?i:private)\b[^<>]{0,100}>")
_PEM = re.compile(r"-----BEGIN [A-Z0-9 ]{1,60}-----.*?(?:-----END [A-Z0-9 ]{1,60}-----|\Z)", re.S)
_LAST_SPACE = re.compile(r".*\s", re.S)
_SPACE = re.compile(r"\s")
_NAMES_A_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key|bearer|auth|credential")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit [Cc]ode:?|<returncode>) ?(-?\d{1,9})\b", re.M)


def describe_call(tool: str, arguments: object) -> tuple[str, bool]:
    """The command line or else the main argument, and whether it is a command line."""
    named = embedded(arguments)
    raw = arguments if isinstance(arguments, str) and not named else ""
    if (raw or "command" in named or "cmd" in named) and _SHELL_TOOLS.search(tool):
        return shorten(raw or _command_line(named)), True
    patch = raw or first_string(named, "input", "patchText")
    brief = (
        first_string(named, *_MAIN_ARGUMENTS)
        or " ".join(_PATCHED_FILE.findall(patch))
        or (json.dumps(named, ensure_ascii=False) if named else raw)
    )
    return shorten(brief, _ARGUMENT_CHARACTERS), False


def _command_line(arguments: Record) -> str:
    command = arguments.get("command") or arguments.get("cmd")
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)


def reports_failure(output: str) -> bool:
    """Whether the status line that an agent puts around a command's output has a code other than 0."""
    found = _EXIT_CODE.search(output, 0, 300) or _EXIT_CODE.search(output, max(len(output) - 300, 0))
    return found is not None and int(found[1]) != 0


def shorten(text: str, length: int = OUTPUT_CHARACTERS) -> str:
    """Clean text, of which only the head and the tail are kept if it is longer than `length`.

    Secrets are redacted later, so no cut may leave one in a shape that the redactor would miss.
    """
    text = strip_injected(without_escapes(text))
    if len(text) > length:
        text = _without_private(text)
        if "-----BEGIN " in text:
            text = _PEM.sub("[PEM block left out]", text)
    if len(text) > length:
        head, tail = _head(text, length // 2), _tail(text, length // 2)
        text = f"{head}\n[… {len(text) - len(head) - len(tail):,} characters left out …]\n{tail}"
    return well_formed(text.strip())


def _without_private(text: str) -> str:
    kept, position, depth = [], 0, 0
    for tag in _PRIVATE.finditer(text):
        if not tag[1]:
            if not depth:
                kept.append(text[position : tag.start()] + "<private></private>")
            depth += 1
        elif depth:
            depth -= 1
            position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])


def _head(text: str, length: int) -> str:
    end = text.rfind("\n", length // 2, length)
    if end >= 0:
        return text[:end]
    words = _LAST_SPACE.match(text, 0, length)
    return words[0] if words else ""


def _tail(text: str, length: int) -> str:
    start = len(text) - length
    cut = text.find("\n", start, len(text) - 1)
    if cut < 0:
        space = _SPACE.search(text, start)
        cut = space.start() if space else len(text)
    # A value that is parted from its name is no longer recognised as a secret.
    while cut < len(text) and _NAMES_A_SECRET.search(text, max(cut - 24, 0), cut):
        following = text.find("\n", cut + 1)
        cut = following if following >= 0 else len(text)
    return text[cut + 1 :]

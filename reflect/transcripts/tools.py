"""Tool calls and their output, in brief."""

import json
import re
import shlex
from functools import lru_cache
from typing import NamedTuple

from reflect.redact import without_private_spans
from reflect.text import well_formed, without_escapes
from reflect.transcripts.injected import strip_injected
from reflect.transcripts.json_values import Record, embedded, first_string, mappings, string

OUTPUT_CHARACTERS = 2000
_ARGUMENT_CHARACTERS = 300
_SHELL_TOOLS = re.compile(
    r"(?i)bash|shell|terminal|container\.exec|(?:exec|execute|run)_?c(?:ommand|md)|^execute$"
)
_EDIT_TOOLS = re.compile(
    r"(?i)edit|write|patch|replace|insert|apply_?diff|code_action|(?:create|delete|save)\w*file|^(?:create|update)$"
)
_SHELL = re.compile(r"(?i)(?:sh|shell)(?:\.exe)?$")
_COMMAND_ARGUMENTS = ("command", "cmd", "commands", "CommandLine")
_PATH_ARGUMENTS = (
    "file_path", "filePath", "filepath", "absolute_path", "AbsolutePath", "notebook_path", "target_file",
    "TargetFile", "relativeWorkspacePath", "path",
)  # fmt: skip
_MAIN_ARGUMENTS = ("pattern", "query", *_PATH_ARGUMENTS, "url", "description")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.M)
_PEM = re.compile(r"-----BEGIN [A-Z0-9 ]{1,60}-----.*?(?:-----END [A-Z0-9 ]{1,60}-----|\Z)", re.S)
_LAST_SPACE = re.compile(r".*\s", re.S)
_SPACE = re.compile(r"\s")
_NAMES_A_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key|bearer|auth|credential")
_EXIT_CODE = re.compile(
    r"^(?:(?:Process|Command) (?:exited|failed) with(?: exit)? code|Exit [Cc]ode|<returncode>"
    r"|Error: Exit code|\s{0,8}The command failed with exit code"
    r"|<[^<>\n]{0,40} with exit code):? ?(-?\d{1,9})\b",
    re.M,
)


class Call(NamedTuple):
    brief: str  # the command line, or else the main argument
    shell: bool
    edited: tuple[str, ...]


def describe_call(tool: str, arguments: object) -> Call:
    """What a call does, whichever agent's names its tool and arguments have."""
    named = embedded(arguments)
    raw = arguments if isinstance(arguments, str) and not named else ""
    if is_shell_tool(tool) and (line := raw or _command_line(named)):
        return Call(shorten(line), True, _cleaned(patched_files(line) if "*** Begin Patch" in line else []))
    edited = _cleaned(_edited_files(named, raw)) if is_edit_tool(tool) else ()
    brief = (
        " ".join(edited)
        or first_string(named, *_MAIN_ARGUMENTS)
        or (json.dumps(named, ensure_ascii=False) if named else raw)
    )
    return Call(shorten(brief, _ARGUMENT_CHARACTERS), False, edited)


@lru_cache(maxsize=256)
def is_shell_tool(tool: str) -> bool:
    """By its name alone, so also a tool that only reads or stops a shell."""
    return bool(_SHELL_TOOLS.search(tool))


@lru_cache(maxsize=256)
def is_edit_tool(tool: str) -> bool:
    """By its name alone."""
    return bool(_EDIT_TOOLS.search(tool))


def arguments_for(tool: str, target: str) -> Record:
    """A call's arguments, for formats that show only the one that matters most."""
    if not target:
        return {}
    return {"command" if is_shell_tool(tool) else "path": target}


def patched_files(patch: str) -> list[str]:
    """The files that a patch in OpenAI's format names."""
    return _PATCHED_FILE.findall(patch)


def _edited_files(arguments: Record, raw: str) -> list[str]:
    if arguments.get("command") == "view":  # one tool both shows and edits
        return []
    several = (item for key in ("replacements", "edits", "files") for item in mappings(arguments.get(key)))
    paths = [first_string(item, *_PATH_ARGUMENTS) for item in (arguments, *several)]
    patch = raw or first_string(arguments, "input", "patchText", "patch", "command")
    return paths + patched_files(patch)


def _cleaned(paths: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(well_formed(path.strip()) for path in paths if path.strip()))


def _command_line(arguments: Record) -> str:
    key = next((key for key in _COMMAND_ARGUMENTS if arguments.get(key)), "")
    command = arguments.get(key)
    if not isinstance(command, list):
        return string(command)
    words = [str(word) for word in command]
    if key == "commands":
        return "\n".join(words)
    through_shell = len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") and _SHELL.search(words[0])
    return words[-1] if through_shell else shlex.join(words)


def reports_failure(output: str) -> bool:
    """Whether the status line that an agent puts around a command's output has a code other than 0."""
    for start in (0, max(len(output) - 300, 0)):
        if "ode" in output[start : start + 300] and (found := _EXIT_CODE.search(output, start, start + 300)):
            return int(found[1]) != 0
    return False


def shorten(text: str, length: int = OUTPUT_CHARACTERS) -> str:
    """Clean text, of which only the head and the tail are kept if it is longer than `length`.

    Secrets are redacted later, so no cut may leave one in a shape that the redactor would miss.
    """
    text = strip_injected(without_escapes(text))
    if len(text) > length:
        if "private" in text.lower():  # much quicker than looking for the tags
            text = without_private_spans(text)
        if "-----BEGIN " in text:
            text = _PEM.sub("[PEM block left out]", text)
    if len(text) > length:
        head, tail = _head(text, length // 2), _tail(text, length // 2)
        text = f"{head}\n[… {len(text) - len(head) - len(tail):,} characters left out …]\n{tail}"
    return well_formed(text.strip())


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

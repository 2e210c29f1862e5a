"""Suggesting a guard where a lesson's words, or the call that was refused, name the action."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources

from reflect.guards.guard import Guard
from reflect.guards.triggers import REMIND
from reflect.lesson_body import lesson_of
from reflect.sentences import split_sentences

_READ_CHARS = 600
_MOST_PATTERNS = 6
_CODE = re.compile(r"`([^`]+)`")
# What follows each of these, to the end of its clause, is the moment or the thing to avoid.
_MOMENT = re.compile(r"(?i)\b(?:before|prior to)\b((?:`[^`]*`|[^;,`]|, (?=(?:or )?\w+ing\b))*)")
_AVOIDED = re.compile(
    r"(?i)\b(?:never|not|don['’]?t|avoid|stop|no(?= [`\w])|instead of|rather than)\b(?: use\b)?"
    r"((?:`[^`]*`|(?!\b(?:but|unless|so|instead|without|when|if|use|from|in)\b)[^;,:`—])*)"
)
_URGING = re.compile(r"(?i)\b(?:don['’]?t|do not|never) (?:forget to|fail to)\b")
_WAIVING = re.compile(r"(?i)\b(?:no need|(?:\w+n['’]?t|not) (?:need|have)) to\b|\bneed(?:n['’]t| not)\b")
_PREFERRING = re.compile(r"(?i)\bprefer (.{1,60}?) (?:over|to) ")
# Where a clause's verb stands: at its start or after "or", with at most an adverb before it.
_VERB_PLACE = re.compile(r"(?i)(?:^|\b(?:or|and|nor)\b|[,/])\W*(?:(?:\w+ly|ever|auto|just|git|you|we)\W+)*$")
_REASON = re.compile(r"(?i)\b(?:because|since|so that|so the|as that|otherwise)\b.*")
_OPENING = re.compile(
    r"(?i)(?:(?:please|always|also|remember to|make sure (?:to|you)|you (?:must|should))\s+)*"
)
_CHOICE = re.compile(r"(?i)(?:we )?(?:only )?use `?(\w+)`?(?:\W*$|,| (?:for|to|as|in|here)\b)")
_MANNER = re.compile(r"(?i)\s+(?:with|using|via|through|from|inside|under|only|in|on|like|that|when)\b")
_PATH = re.compile(
    r"(?<![\w/:@.*-])((?:[\w.*-]+/)*(?:[\w*-][\w.*-]*\.[A-Za-z]\w{0,7}|\.[\w.-]+)|(?:[\w.*-]+/)+\**)(?![\w/(])"
)
_EDITING = re.compile(r"(?i)\b(?:edit|chang|modif|touch|writ|updat|overwrit|add)\w*")


@dataclass(frozen=True)
class _Cues:
    programs: frozenset[str]
    subcommands: frozenset[str]
    harmless: frozenset[str]
    rivals: list[list[str]]
    finishing: re.Pattern[str]
    chores: re.Pattern[str]
    acts: list[tuple[re.Pattern[str], list[str]]]
    files: list[tuple[re.Pattern[str], list[str]]]


@cache
def _cues() -> _Cues:
    def words(says: str) -> re.Pattern[str]:
        return re.compile(r"(?<![\w-])(?:" + says.replace("\n", "") + r")(?![\w-])", re.I)

    table = tomllib.loads(resources.files("reflect.guards").joinpath("cues.toml").read_text("utf-8"))
    return _Cues(
        frozenset(table["programs"].split()),
        frozenset(table["subcommands"].split()),
        frozenset(table["harmless"].split()),
        table["rivals"],
        words(table["finishing"]),
        words(table["chores"]),
        [(words(act["says"]), act["commands"]) for act in table["acts"]],
        [(words(kind["says"]), kind["globs"]) for kind in table["files"]],
    )


def suggest_guard(title: str, lesson: str = "", refused: Sequence[str] = ()) -> Guard | None:
    """The guard that the words call for. It never blocks. `refused` holds shell lines that were refused.

    The title is read first, since the rest of a lesson often names actions only to explain it.
    """
    for sentence in [title, *split_sentences(lesson_of(lesson)[:_READ_CHARS])]:
        if guard := _from_sentence(_URGING.sub("always", sentence[:_READ_CHARS]).strip()):
            return guard
    commands = [pattern for line in refused for pattern in _from_refused(line)]
    return Guard(command=_few(commands)) if commands else None


def is_among(refused: str, lines: Sequence[str]) -> bool:
    """Whether one of these shell lines runs the command that a refused line would get a guard for."""
    from reflect.guards.shell import simple_commands

    for pattern in map(str.split, _from_refused(refused)):
        commands = (words for line in lines if pattern[0] in line for words in simple_commands(line))
        if any([*words[: len(pattern)]] == pattern for words in commands):
            return True
    return False


def _from_sentence(sentence: str) -> Guard | None:
    """In order of certainty: a named moment, a thing to avoid, a chore, then whatever it speaks of."""
    sentence = _PREFERRING.sub(r"use \1, not ", _REASON.sub("", sentence))
    if _WAIVING.search(sentence):
        return None
    at_finish = bool(_cues().finishing.search(sentence))
    if commands := [pattern for moment in _MOMENT.findall(sentence) for pattern in _commands_at(moment)]:
        return Guard(command=_few(commands), finish=at_finish)
    avoided = _AVOIDED.findall(sentence)
    if commands := _avoided_commands(avoided, wanted=_AVOIDED.sub(" ", sentence)):
        return Guard(command=_few(commands))
    if commands := _rivals(sentence):
        return Guard(command=_few(commands))
    if at_finish or _is_chore(sentence):
        return Guard(finish=True)
    if commands := _acts(_CODE.sub(" ", sentence)):
        # The lesson only speaks of the act, which is too little to stop the agent for.
        return Guard(command=_few(commands), action=REMIND)
    globs = _files(sentence, avoided)
    return Guard(file=_few(globs)) if globs else None


def _avoided_commands(avoided: list[str], wanted: str) -> list[str]:
    """A guard on `pytest` would also stop the `pytest -x` that the lesson asks for, so it is left out."""
    recommended = [f"{command} " for command in _named_commands(wanted)]
    commands = [
        pattern
        for clause in avoided
        for pattern in [*_named_commands(clause)] or _acts(clause, as_verbs=True)
    ]
    return [
        pattern for pattern in commands if not any(good.startswith(f"{pattern} ") for good in recommended)
    ]


def _rivals(sentence: str) -> list[str]:
    """ "Use pnpm" means "not npm or yarn". "Use npm ci" only says how to use npm."""
    chosen = _CHOICE.match(_OPENING.sub("", sentence, count=1))
    named = set(re.findall(r"\w+", sentence.lower()))
    rows = [row for row in _cues().rivals if chosen and chosen[1].lower() in row]
    return [program for row in rows for program in row if program not in named]


def _commands_at(moment: str) -> list[str]:
    """In "before publishing to npm" the program is only a place, so a bare name needs "running"."""
    named = [command for command in _named_commands(moment) if " " in command or "run" in moment]
    return named or _acts(moment)


def _named_commands(clause: str) -> Iterator[str]:
    """Commands in backticks, and known programs with the subcommands and flags that follow them."""
    for code in _CODE.findall(clause):
        if _is_command(code, is_run=bool(re.search(rf"(?i)\brun\w* `{re.escape(code)}`", clause))):
            yield re.split(r"\s[<\[|&>]|\s\.\.\.", code)[0].strip()
    words = [word.strip(".,!?()\"'") for word in _CODE.sub(" ", clause).split()]
    while words:
        if (word := words.pop(0)) in _cues().programs:
            command = [word]
            while words and (_continues_command(words[0]) or _is_run_by(command, words[0])):
                command.append(words.pop(0))
            # Prose says "in git" and "git history" without meaning every git command.
            if command != ["git"]:
                yield " ".join(command)


def _continues_command(word: str) -> bool:
    return word in _cues().subcommands or bool(re.fullmatch(r"--?\w[\w-]*", word))


def _is_run_by(command: list[str], word: str) -> bool:
    """As `pytest` is in "uv run pytest"."""
    return command[-1] in ("run", "exec") and word in _cues().programs


def _is_command(code: str, *, is_run: bool) -> bool:
    program, *arguments = code.split() or [""]
    if not re.fullmatch(r"[a-z./][\w./-]*", program):
        return False
    return is_run or program in _cues().programs or any(map(_continues_command, arguments[:2]))


def _acts(clause: str, *, as_verbs: bool = False) -> list[str]:
    """With `as_verbs`, the commit in "amend a pushed commit" is only what is acted on."""
    commands, rest = [], clause
    for says, patterns in _cues().acts:
        starts = [found.start() for found in says.finditer(rest)]
        if any(not as_verbs or _VERB_PLACE.search(clause[:start]) for start in starts):
            commands += patterns
        rest = says.sub(lambda found: " " * len(found[0]), rest)
    return commands


def _is_chore(sentence: str) -> bool:
    """ "Run the tests" is owed at the end. "Run the tests with tox" only says how."""
    order = _OPENING.sub("", sentence, count=1)
    chore = _cues().chores.match(order)
    return bool(chore and not _MANNER.match(order, chore.end()))


def _files(sentence: str, avoided: list[str]) -> list[str]:
    """Named files, those to leave alone above all, or else the kinds of file that it speaks of."""
    for text in (*avoided, sentence):
        is_about_editing = bool(_EDITING.search(text))
        paths = [path for path in _PATH.findall(text) if _is_path(path, is_about_editing)]
        if paths:
            return paths
    return [glob for says, globs in _cues().files if says.search(sentence) for glob in globs]


def _is_path(word: str, is_about_editing: bool) -> bool:
    """A dotted word such as Node.js or os.path counts only where something is being edited."""
    if not re.search(r"\w\w", word) or word.lower() in ("e.g", "i.e"):
        return False
    return "/" in word or "*" in word or (is_about_editing and not re.fullmatch(r"[A-Z][a-z]+\.js", word))


def _from_refused(line: str) -> Iterator[str]:
    """The last command that does something, with its subcommands and flags, and without its operands."""
    from reflect.guards.shell import simple_commands

    acting = [words for words in simple_commands(line) if os.path.basename(words[0]) not in _cues().harmless]
    for program, *arguments in acting[-1:]:
        leading = [word for word in arguments[:2] if word in _cues().subcommands]
        # With no subcommand, a known program's bare name would stop everything that it does.
        flags = [] if leading else [word for word in arguments[:1] if word.startswith("-")]
        if re.fullmatch(r"[\w./-]+", program) and (leading or flags or program not in ("git", "gh")):
            yield " ".join([program, *leading, *flags])


def _few(patterns: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(patterns))[:_MOST_PATTERNS]

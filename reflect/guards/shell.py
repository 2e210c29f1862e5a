"""The simple commands in a shell line, as tree-sitter's bash grammar reads it."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish")
# Programs that run the rest of their arguments, with their options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "command": "",
    "builtin": "",
    "exec": "-a",
    "time": "-f -o",
    "nohup": "",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-a -d -E -I -L -n -P -s",
}
_DEEPEST = 8  # shells within shells
_MOST_REPAIRS = 4
_LINE_END = re.compile(rb"[ \t]*(?:[ \t]#.*)?\r?\n")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_ESCAPE = re.compile(r"\\(.)", re.S)
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\\n])')


def simple_commands(line: str, depth: int = 0) -> list[list[str]]:
    """The words of each command that the line runs. `sudo make` gives both itself and `make`."""
    root = _parsed(line.encode("utf-8", "replace"))
    return [command for words in _commands_in(root) for command in _unwrapped(words, depth)]


def _parsed(source: bytes) -> Node:
    """After a long pipeline the grammar may read the next line as more arguments. A `;` puts that right."""
    parser = Parser(Language(tree_sitter_bash.language()))
    for _ in range(_MOST_REPAIRS):
        root = parser.parse(source).root_node
        if not (ends := sorted(_missed_line_ends(root, source))):
            break
        source = b";".join(source[start:end] for start, end in pairwise([0, *ends, len(source)]))
    return root


def _missed_line_ends(root: Node, source: bytes) -> Iterator[int]:
    for node in _nodes(root):
        if node.type in ("command", "file_redirect"):
            words = [child for child in node.children if child.type != "comment"]
            yield from (word.end_byte for word in words[:-1] if _LINE_END.match(source, word.end_byte))


def _nodes(root: Node) -> Iterator[Node]:
    """In order, without what is inside a here-document."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if node.type != "heredoc_body":
            waiting += reversed(node.named_children)


def _commands_in(root: Node) -> Iterator[list[str]]:
    for node in _nodes(root):
        if node.type == "command" and (name := node.child_by_field_name("name")):
            arguments = [*node.children_by_field_name("argument"), *_after_redirections(node)]
            yield [_value(word) for word in (name, *arguments)]
        elif node.type in ("declaration_command", "unset_command"):
            yield [_value(word) for word in node.children]


def _after_redirections(command: Node) -> Iterator[Node]:
    """The grammar files the last word of `git push >log --force` under the redirection."""
    statement = command
    while statement.parent and statement.parent.end_byte == command.end_byte:
        statement = statement.parent
    if statement.parent and statement.parent.type == "redirected_statement":
        for redirection in statement.parent.children_by_field_name("redirect"):
            if redirection.start_byte >= command.end_byte:
                yield from redirection.children_by_field_name("destination")[1:]
                yield from redirection.children_by_field_name("argument")


def _value(node: Node) -> str:
    """A word without its quoting. Variables and substitutions stay as they were written."""
    text = (node.text or b"").decode("utf-8", "replace")
    if node.type in ("command_name", "concatenation"):
        return "".join(map(_value, node.children))
    if node.type in ("raw_string", "ansi_c_string"):
        return text.removeprefix("$")[1:-1]
    if node.type == "string":
        return _ESCAPE_IN_QUOTES.sub(r"\1", text[1:-1])
    return _ESCAPE.sub(r"\1", text)


def _unwrapped(words: list[str], depth: int) -> Iterator[list[str]]:
    while words:
        yield words
        program = os.path.basename(words[0])
        if depth < _DEEPEST and (script := _script(program, words[1:])):
            yield from simple_commands(script, depth + 1)
        words = _wrapped(program, words[1:])


def _script(program: str, arguments: list[str]) -> str:
    """The line that `bash -c`, `env -S` or `eval` is given."""
    if program == "eval":
        return " ".join(arguments)
    if program == "env" and "-S" in arguments:
        return " ".join(arguments[arguments.index("-S") + 1 :])
    if program in _SHELLS:
        for place, word in enumerate(arguments):
            if word.startswith("-") and not word.startswith("--") and "c" in word:
                return next((rest for rest in arguments[place:] if not rest.startswith("-")), "")
    return ""


def _wrapped(program: str, arguments: list[str]) -> list[str]:
    """The command that a program such as `sudo` runs, if any."""
    if program not in _WRAPPERS or (program == "command" and arguments[:1] in (["-v"], ["-V"])):
        return []
    takes_value = _WRAPPERS[program].split()
    place = 0
    while place < len(arguments) and (
        arguments[place].startswith("-") or _ASSIGNMENT.match(arguments[place])
    ):
        place += 2 if _wants_value(arguments[place], takes_value) else 1
    has_duration = program == "timeout"
    return arguments[place + 1 :] if has_duration else arguments[place:]


def _wants_value(option: str, takes_value: list[str]) -> bool:
    """In `-iu bob` the next word is the value, and in `-ubob` it is not."""
    if option.startswith("--") or not option.startswith("-"):
        return option in takes_value
    letters = [f"-{letter}" in takes_value for letter in option[1:]]
    return letters[-1:] == [True] and not any(letters[:-1])

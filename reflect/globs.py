"""The one glob matcher, for guards, `ignore` and `never_read`.

It follows every position that a pattern can reach at once, so no pattern makes it backtrack.
The hook imports it, so it compiles nothing and imports next to nothing.
"""

import os

_IN_NAME, _ANYTHING, _FOLDERS, _ONE = "*", "**", "**/", "?"
_LITERAL = "\\"  # starts the token of a plain character; a class's token starts with "["


def matches(pattern: str, path: str, *, fold_case: bool = False) -> bool:
    """Whether a gitignore-style pattern covers `path`, which is relative to the root, or a folder above it.

    A slash at the start or in the middle anchors the pattern at the root. One at the end asks for a folder.
    """
    pattern, path = _comparable(pattern.strip(), fold_case), _comparable(path, fold_case)
    name = pattern.removeprefix("./").strip("/")
    if not name:
        return False
    tokens = _tokens(name)
    if "/" not in pattern.rstrip("/"):
        tokens.insert(0, _FOLDERS)
    return _covers(tokens, path.rpartition("/")[0] if pattern.endswith("/") else path)


def matches_any(patterns: list[str], path: str, *, fold_case: bool = False) -> bool:
    """As in a gitignore file, the last pattern that matches decides, and one with `!` takes a path out."""
    for pattern in reversed(patterns):
        if matches(pattern.removeprefix("!"), path, fold_case=fold_case):
            return not pattern.startswith("!")
    return False


def hides(pattern: str, path: str) -> bool:
    """`matches` for patterns that keep things private, so every doubt counts as a match.

    Case is folded, `*` also crosses folders, slashes at the ends are dropped, and `[old]` may be a name.
    """
    pattern = _comparable(pattern.strip(), fold_case=True).removeprefix("./").strip("/").removesuffix("/**")
    path = _comparable(path, fold_case=True).strip("/")
    if not pattern:
        return False
    name = pattern.removeprefix(_FOLDERS)
    at_any_depth = name != pattern or "/" not in name
    if f"/{path}/".startswith(f"/{name}/") or (at_any_depth and f"/{name}/" in f"/{path}/"):
        return True
    if not any(special in name for special in "*?[\\") or _lacks_a_literal(name, path):
        return False
    tokens = [_ANYTHING if token == _IN_NAME else token for token in _tokens(name)]
    return _covers([_FOLDERS, *tokens] if at_any_depth else tokens, path)


def hides_folder(pattern: str, folder: str) -> bool:
    """`hides` for an absolute path. The pattern may start with `~`; a relative one may start at any depth."""
    readings = {pattern.strip(), *_readings(pattern)} - {""}
    return any(_hides_folder(os.path.normpath(os.path.expanduser(reading)), folder) for reading in readings)


def meanings(pattern: str, root: str) -> list[str]:
    """An `ignore` pattern, then what else its writer may have meant, each relative to `root`."""
    inside = [_inside(reading, root) for reading in _readings(pattern)]
    return list(dict.fromkeys([pattern, *filter(None, inside)]))


def _hides_folder(pattern: str, folder: str) -> bool:
    if not os.path.isabs(pattern):
        return hides(_FOLDERS + pattern, folder)
    # The made-up first folder anchors a pattern of one name, such as /work.
    return any(hides(f"root{start}", f"root{folder}") for start in {pattern, os.path.realpath(pattern)})


def _readings(pattern: str) -> list[str]:
    """People write quotes, a wikilink, backslashes, `{a,b}` or several patterns in one string."""
    written = os.path.expandvars(pattern).strip().strip("\"'“”").replace("\\", "/")
    if written.startswith("[[") and written.endswith("]]"):
        written = written[2:-2].partition("|")[0]
    before, _, rest = written.partition("{")
    choices, brace, after = rest.partition("}")
    parts = [before + choice + after for choice in choices.split(",")] if brace else written.split(",")
    return [part.strip() for part in parts]


def _inside(pattern: str, root: str) -> str:
    if not pattern or "\0" in pattern:
        return ""
    expanded = os.path.normpath(os.path.expanduser(pattern))
    if not os.path.isabs(expanded):
        return expanded.removeprefix(f"{os.path.basename(root)}/")
    real, real_root = os.path.realpath(expanded), os.path.realpath(root)
    if real == real_root:
        return _IN_NAME
    return real.removeprefix(f"{real_root}/") if real.startswith(f"{real_root}/") else pattern


def _lacks_a_literal(pattern: str, path: str) -> bool:
    """A quick way to rule out most paths, since the index asks about every note."""
    if "[" in pattern or "\\" in pattern:
        return False
    return not all(piece.strip("/") in path for piece in pattern.replace("?", "*").split("*"))


def _comparable(text: str, fold_case: bool) -> str:
    """A Mac stores an accent as a second character, while a keyboard types one."""
    text = text.casefold() if fold_case else text
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def _tokens(pattern: str) -> list[str]:
    tokens, at, last_bracket = [], 0, pattern.rfind("]")
    while at < len(pattern):
        char, end = pattern[at], at + 1
        first_member = end + pattern.startswith(("!", "^"), end)
        if char == "*":
            while pattern.startswith("*", end):
                end += 1
            is_whole_name = pattern[at - 1 : at] in ("", "/") and pattern[end : end + 1] in ("", "/")
            if end - at == 1 or not is_whole_name:
                tokens.append(_IN_NAME)
            else:
                tokens.append(_FOLDERS if end < len(pattern) else _ANYTHING)
                end += 1
        elif char == "[" and first_member < last_bracket:
            end = pattern.index("]", first_member + 1) + 1
            tokens.append(pattern[at:end])
        elif char == "\\" and end < len(pattern):
            tokens.append(_LITERAL + pattern[end])
            end += 1
        else:
            tokens.append(_ONE if char == "?" else _LITERAL + char)
        at = end
    return tokens


def _covers(tokens: list[str], path: str) -> bool:
    """Whether the tokens spell the path, or a folder above it."""
    if not path:
        return False
    reached = [0]
    for token in tokens:
        if not (reached := _advance(token, reached, path)):
            return False
    return any(at == len(path) or path[at] == "/" for at in reached)


def _advance(token: str, reached: list[int], path: str) -> list[int]:
    """The positions in `path`, in order, at which `token` can end if it starts at one of `reached`."""
    if token == _ANYTHING:
        return list(range(reached[0], len(path) + 1))
    if token == _FOLDERS:
        return sorted({*reached, *(at + 1 for at in range(reached[0], len(path)) if path[at] == "/")})
    if token == _IN_NAME:
        ends: list[int] = []
        for start in reached:
            if not ends or start > ends[-1]:
                slash = path.find("/", start)
                ends += range(start, (len(path) if slash < 0 else slash) + 1)
        return ends
    return [at + 1 for at in reached if at < len(path) and _accepts(token, path[at])]


def _accepts(token: str, char: str) -> bool:
    if token[0] == _LITERAL:
        return char == token[1]
    if char == "/":
        return False
    if token == _ONE:
        return True
    is_negated = token[1] in "!^"
    return _is_member(char, token[1 + is_negated : -1]) != is_negated


def _is_member(char: str, members: str) -> bool:
    at = 0
    while at < len(members):
        is_range = members[at + 1 : at + 2] == "-" and at + 2 < len(members)
        last = at + 2 if is_range else at
        if members[at] <= char <= members[last]:
            return True
        at = last + 1
    return False

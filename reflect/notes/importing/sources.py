"""Where instruction files and agents' memories lie, and which project each one speaks for."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from reflect import agents, files, projects, text
from reflect.errors import InputError
from reflect.retrieval.instructions import is_personal

Kind = Literal["instructions", "rules", "claude-memory", "codex-memory"]

# These hold for the folder that they are in, and so may be anywhere in a repository.
_FOLDER_FILES = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")
_TOP_FILES = (".claude/CLAUDE.md", ".cursorrules", ".github/copilot-instructions.md")
_RULE_FILES = (".claude/rules/**/*.md", ".cursor/rules/**/*.mdc", ".github/instructions/**/*.instructions.md")
_OWN_FILES = {
    agents.CLAUDE_CODE: ("CLAUDE.md", "rules/**/*.md"),
    agents.CODEX: ("AGENTS.md", "AGENTS.override.md", "memories/memory_summary.md", "memories/MEMORY.md"),
    agents.GEMINI: ("GEMINI.md",),
}
_NOT_OURS = frozenset({"node_modules", "vendor", "third_party", "fixtures", "testdata", "templates"})
_INCLUDE = re.compile(r"(?<!\S)@([\w~./-]+\.md)\b")


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # from the project's root, or `~/...`
    kind: Kind
    folder: Path | None  # the project's; None for a file that holds everywhere
    below: str = ""  # the subfolder that it governs, if not the whole project


def usual_sources(folder: Path) -> list[Source]:
    """What agents read in this project and everywhere, and what they remember of it."""
    own = [path for agent, patterns in _OWN_FILES.items() for path in _found(Path(agent.home()), patterns)]
    return _with_included([*_project_sources(_top_of(folder)), *(_source(path, folder) for path in own)])


def named_sources(path: Path, folder: Path) -> list[Source]:
    """A file; a project's folder, for its usual files; or any other folder, for the markdown in it."""
    path = Path(os.path.abspath(path.expanduser()))
    if not path.exists():
        raise InputError(f"{path} does not exist.", remedy="Check the path.")
    if not path.is_dir():
        return _with_included([_source(path, folder)])
    if projects.repository_root(path) == path or _found(path, (*_FOLDER_FILES, *_TOP_FILES, *_RULE_FILES)):
        return _with_included(_project_sources(path))
    return [_source(found, folder) for found in _found(path, ("**/*.md", "**/*.mdc"))]


def _project_sources(top: Path) -> list[Source]:
    listed = projects.git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
    nested = [
        top / name
        for name in listed.split("\0")
        if (name.rpartition("/")[2] in _FOLDER_FILES or ("/.cursor/rules/" in name and name.endswith(".mdc")))
        and _NOT_OURS.isdisjoint(name.split("/"))
    ]
    paths = dict.fromkeys([*_found(top, (*_FOLDER_FILES, *_TOP_FILES, *_RULE_FILES)), *nested])
    # A stranger's repository could link to any file of the user's.
    inside = [path for path in paths if path.is_file() and path.resolve().is_relative_to(top.resolve())]
    memories = [
        Source(path, _from_home(path), "claude-memory", top)
        for place in dict.fromkeys([str(top), *projects.worktrees_of(top)])
        for path in _found(_claude_projects() / _slug(place), ("memory/*.md",))
    ]
    return [*(_source(path, top) for path in inside), *memories]


def _source(path: Path, folder: Path) -> Source:
    """A file that lies in no project and in no agent's folder is taken to speak for `folder`."""
    kind: Kind = "rules" if path.suffix == ".mdc" or "rules" in path.parts[-4:-1] else "instructions"
    if path.is_relative_to(_claude_projects()):
        slug = path.relative_to(_claude_projects()).parts[0]
        return Source(path, _from_home(path), "claude-memory", _folder_with(slug) or Path(os.sep, slug))
    if path.is_relative_to(Path(agents.CODEX.home(), "memories")):
        return Source(path, _from_home(path), "codex-memory", None)
    if any(path.is_relative_to(agent.home()) for agent in _OWN_FILES) and "worktrees" not in path.parts:
        return Source(path, _from_home(path), kind, None)
    top = projects.repository_root(path.parent) or _top_of(folder)
    if not path.is_relative_to(top):
        return Source(path, _from_home(path), kind, top)
    name = path.relative_to(top).as_posix()
    governed = re.match(r"((?:[^./][^/]*/)+)(?:\.cursor/rules/|[^/]+$)", name)
    is_nested = governed and (path.name in _FOLDER_FILES or "/.cursor/" in name)
    return Source(path, name, kind, top, governed[1] if governed and is_nested else "")


def _with_included(sources: list[Source]) -> list[Source]:
    """With the files that a line such as `@docs/style.md` pulls in. Their rules count as its own."""
    found = {(source.path, source.name): source for source in sources}
    waiting = [source for source in sources if source.kind == "instructions"]
    while waiting:
        source = waiting.pop()
        for path in _included(source):
            # A shared file that pulls in a personal one does not make it shared.
            is_own = is_personal(path.name) and not is_personal(source.name)
            name = _source(path, source.folder or path.parent).name if is_own else source.name
            if (path, name) not in found:
                found[path, name] = replace(source, path=path, name=name)
                waiting.append(found[path, name])
    return list(found.values())


def _included(source: Source) -> Iterator[Path]:
    try:
        content = text.decode(files.read_bytes(source.path))
    except (InputError, FileNotFoundError):  # reading it for its rules says so
        return
    for name in _INCLUDE.findall(re.sub(r"(?s)```.*?```|`[^`\n]*`", "", content)):
        path = Path(os.path.realpath(source.path.parent / os.path.expanduser(name)))
        is_allowed = source.folder is None or path.is_relative_to(source.folder.resolve())
        if is_allowed and path.is_file() and path.name != "README.md":
            yield path


def _top_of(folder: Path) -> Path:
    return projects.repository_root(folder) or folder


def _found(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file()]


def _from_home(path: Path) -> str:
    return f"~/{path.relative_to(Path.home()).as_posix()}" if path.is_relative_to(Path.home()) else str(path)


def _claude_projects() -> Path:
    return Path(agents.CLAUDE_CODE.home(), "projects")


def _slug(folder: str) -> str:
    """How Claude Code names a folder's place under `projects`."""
    return re.sub(r"[^A-Za-z0-9]", "-", folder)


def _folder_with(slug: str, start: str = os.sep) -> Path | None:
    """A slug cannot be read backwards, so the folders that lead towards it are tried."""
    try:
        below = [entry.path for entry in os.scandir(start) if f"{slug}-".startswith(f"{_slug(entry.path)}-")]
    except OSError:
        return None
    found = (Path(path) if _slug(path) == slug else _folder_with(slug, path) for path in below)
    return next(filter(None, found), None)

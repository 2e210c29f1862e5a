"""Finding the paths and scripts that a lesson names and its project no longer has."""

import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from reflect import limits, locations, projects
from reflect.sentences import split_sentences

_COMMITS_READ = 5000
_CODE = re.compile(r"`+([^`]+)`+")
_PATH = re.compile(r"(?<![^\s`\"'(\[=])(?:\./)?([\w.][\w.-]*(?:/[\w.-]+)*/?)(?=[\s`\"'),;:\]!?]|\Z)")
_FILE_IN_FOLDER = re.compile(r"(?:\.?[\w-]+/)(?:[\w.-]+/)*[\w.-]*\w\.[a-z]\w{0,5}")
_PLACEHOLDER = re.compile(r"(?i)\bpath/to\b|\b(?:foo|bar|baz|example|my|your|some|name)(?:\b|_)|xx|yy|nnn")
# What such a sentence names need never have existed.
_HYPOTHETICAL = re.compile(
    r"(?i)\b(?:never|not|no|avoid|create|generates?|save|write|e\.g|example|such as|like)\b|n't\b"
)
_PACKAGE_SCRIPT = re.compile(
    r"\b(?:(?:npm|pnpm|yarn|bun) run|(?:pnpm|yarn)(?= \w+:)) (\w[\w:-]*\w)(?![\w/<{*]|\.\w)"
)
_TASK = re.compile(r"(?:\A|&& |; |\$ |\n)(make|just) (\w[\w-]*)(?![\w=./<{*-])")
_TASK_FILES = {"make": ("makefile", "gnumakefile", ".mk"), "just": ("justfile", ".just")}


class Checkout:
    """One working copy of a project."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def missing(self, lesson: str) -> list[str]:
        """What the lesson names and the project lacks, as paths and commands."""
        if self._listing is None:  # git failed, so nothing is known
            return []
        found = []
        for sentence in split_sentences(lesson):
            is_factual = not _HYPOTHETICAL.search(sentence)
            found += [path for path in _paths(sentence) if self._lacks_path(path, is_factual=is_factual)]
            found += self._missing_scripts(sentence) if is_factual else []
        return list(dict.fromkeys(found))

    def _lacks_path(self, path: str, *, is_factual: bool) -> bool:
        """A path that git once had is gone for certain. Any other must plainly be one of the project's."""
        name = path.rstrip("/")
        if name in self._present or os.path.lexists(self._root / name):
            return False
        is_plain = is_factual and _FILE_IN_FOLDER.fullmatch(path) and not _PLACEHOLDER.search(path)
        if not is_plain and name not in self._deleted:
            return False
        return projects.git(self._root, "check-ignore", "--", path) is None  # else a build makes it

    def _missing_scripts(self, sentence: str) -> Iterator[str]:
        manifests = self._contents("package.json")
        for found in _PACKAGE_SCRIPT.finditer(sentence):
            if manifests and not any(found[1] in _scripts(manifest) for manifest in manifests):
                yield found[0]
        for tool, task in (found for code in _CODE.findall(sentence) for found in _TASK.findall(code)):
            recipes = "\n".join(self._contents(*_TASK_FILES[tool]))
            is_defined = re.search(
                rf"(?m)^(?!\.PHONY)(?:[^\s#][^:\n]*?)?(?<![\w-]){task}(?![\w-])[^\n]*:", recipes
            )
            is_computed = re.search(r"(?m)^(?:[\w-]*%[\w-]*\s*:|\$\(\w+\)\s*:)", recipes)
            is_gone = not recipes and any(name.lower().endswith(_TASK_FILES[tool]) for name in self._deleted)
            if is_gone or (recipes and not is_defined and not is_computed):
                yield f"{tool} {task}"

    def _contents(self, *endings: str) -> list[str]:
        names = [name for name in self._task_files if name.lower().endswith(endings)]
        return [self._task_files[name] for name in names]

    @cached_property
    def _task_files(self) -> dict[str, str]:
        endings = ("package.json", *_TASK_FILES["make"], *_TASK_FILES["just"])
        names = [name for name in self._listing or () if name.lower().endswith(endings)]
        return {name: locations.read_start(str(self._root / name), limits.MIB) for name in names}

    @cached_property
    def _listing(self) -> list[str] | None:
        listed = projects.git(self._root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        removed = set(self._removed_now)
        return (
            None if listed is None else [name for name in listed.split("\0") if name and name not in removed]
        )

    @cached_property
    def _removed_now(self) -> list[str]:
        return (projects.git(self._root, "ls-files", "-z", "--deleted") or "").split("\0")

    @cached_property
    def _present(self) -> set[str]:
        return _spellings(self._listing or [])

    @cached_property
    def _deleted(self) -> set[str]:
        options = ["-z", "--format=", "--name-only", "--no-renames", "--diff-filter=D", f"-n{_COMMITS_READ}"]
        logged = projects.git(self._root, "log", *options) or ""
        return _spellings([*logged.split("\0"), *self._removed_now])


def _paths(sentence: str) -> list[str]:
    """The words that could be paths. Sentences end in a dot, and paths do not."""
    names = [found.rstrip(".") for found in _PATH.findall(sentence)]
    return [name for name in names if re.search(r"/|\w\.\w", name) and ".." not in name]


def _spellings(names: list[str]) -> set[str]:
    """Each file and folder, from the root and from every folder on the way: a lesson may start anywhere."""
    places = {
        place for name in names if name for place in (PurePosixPath(name), *PurePosixPath(name).parents)
    }
    return {"/".join(place.parts[start:]) for place in places for start in range(len(place.parts))}


def _scripts(manifest: str) -> dict[str, object]:
    try:
        return dict(json.loads(manifest.lstrip("\ufeff")).get("scripts", {}))
    except (ValueError, TypeError, AttributeError):
        return {}

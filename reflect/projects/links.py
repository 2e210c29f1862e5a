"""Projects that the person has declared to be one. The links live in the kiln, so they travel with it."""

import os
from pathlib import Path

from reflect import files, locations, text
from reflect.errors import InputError
from reflect.projects.marks import marks_answered, marks_of

# A file for each link, so that links made on two machines merge without conflict.
FOLDER = f"{locations.KILN_FOLDER}/linked-projects"
# The same, but between a fork and its upstream, and only for the repository that holds the kiln.
FORKS = f"{locations.KILN_FOLDER}/forks"


def links_in(kiln_root: str | Path, folder: str = FOLDER) -> dict[Path, list[str]]:
    """Each link's file, and the projects that it names, one a line."""
    links = {}
    for path in sorted(Path(kiln_root, folder).glob("*.txt")):
        try:
            content = "" if os.path.islink(path) else text.decode(files.read_bytes(path))
        except (FileNotFoundError, InputError):
            continue
        if names := [line.strip() for line in content.splitlines() if line.strip()]:
            links[path] = names
    return links


def with_linked(marks: frozenset[str], links: list[list[str]]) -> frozenset[str]:
    """`marks`, and those of every project that is linked to them, however indirectly."""
    while reached := [names for names in links if any(marks & marks_of(name) for name in names)]:
        marks |= marks_answered(name for names in reached for name in names)
        links = [names for names in links if names not in reached]
    return marks


def link_file(kiln_root: str | Path, names: list[str], folder: str = FOLDER) -> tuple[Path, bytes]:
    """The path and content of the link between these projects, which are the same on every machine."""
    content = text.well_formed("".join(f"{name}\n" for name in sorted(names))).encode()
    return Path(kiln_root, folder, f"{files.content_hash(content)[:12]}.txt"), content

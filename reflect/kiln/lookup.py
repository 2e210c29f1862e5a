"""Finding a note by whatever the person calls it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from reflect.errors import InputError, NotFoundError
from reflect.kiln.notes import Note, read_note, walk_notes
from reflect.kiln.proposal import unlinked
from reflect.kiln.targets import inside


def find_note(root: Path, name: str) -> Note:
    """By path, file name, `[[link]]`, title or `reflect_id`. Only what counts as a note can be found."""
    wanted = inside(root, unlinked(name)).removeprefix("./")
    paths = sorted(path for path, _ in walk_notes(root))
    matches = next(filter(None, _candidates(root, paths, wanted)), [])
    if not matches:
        raise NotFoundError(
            f"No note goes by `{name}`.", remedy="See `reflect notes list`, or give its path."
        )
    if len(matches) > 1:
        raise NotFoundError(
            f"`{name}` is ambiguous: it matches {', '.join(matches[:5])}.", remedy="Give the full path."
        )
    try:
        return read_note(root, matches[0])
    except FileNotFoundError:
        raise NotFoundError(f"{matches[0]} was moved or deleted a moment ago.") from None


def _candidates(root: Path, paths: list[str], wanted: str) -> Iterator[list[str]]:
    """From the most exact reading of a name to the loosest, which has to open every note."""
    folded = wanted.casefold()
    yield [path for path in paths if path == wanted]
    yield [path for path in paths if path.rpartition(".")[0] == wanted]
    yield [
        path
        for path in paths
        if folded in (PurePosixPath(path).name.casefold(), PurePosixPath(path).stem.casefold())
    ]
    matches = []
    for path in paths:
        with suppress(FileNotFoundError, InputError):
            note = read_note(root, path)
            if wanted == note.reflect_id or folded == note.title.casefold():
                matches.append(path)
    yield matches

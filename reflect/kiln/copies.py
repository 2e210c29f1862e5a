"""The ledger's copy of each pending proposal. Git ignores their folder, so `git clean -x` empties it."""

import os
from contextlib import suppress

from reflect import files
from reflect.errors import InputError
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import MARKDOWN
from reflect.text import counted

RESTORE = "Run `reflect proposals restore`, or `reflect proposals restore --forget` if you meant it."


def keep(kiln: Kiln, name: str, data: bytes) -> None:
    """Note what the proposal's file now holds."""
    kiln.ledger.execute("INSERT OR REPLACE INTO proposal_copies VALUES (?, ?)", os.fsencode(name), data)


def drop(kiln: Kiln, name: str) -> None:
    """The file is about to be removed on purpose."""
    kiln.ledger.execute("DELETE FROM proposal_copies WHERE name = ?", os.fsencode(name))


def adopt(kiln: Kiln) -> None:
    """Copy the proposals that a person, another tool or an earlier release wrote. Needs the kiln's lock."""
    for name in (_present(kiln) or set()) - _kept(kiln):
        path = kiln.proposals_folder / name
        if name.lower().endswith(MARKDOWN) and not name.startswith(".") and not os.path.islink(path):
            with suppress(FileNotFoundError, InputError):
                data = files.read_bytes(path)
                kiln.ledger.execute("DELETE FROM proposal_copies WHERE data = ?", data)  # it was renamed
                keep(kiln, name, data)


def missing(kiln: Kiln) -> dict[str, bytes]:
    """The proposals whose files vanished with no decision, by file name."""
    present = _present(kiln)
    if present is None or not kiln.ledger.path.exists():
        return {}
    lookup = "SELECT data FROM proposal_copies WHERE name = ?"
    gone = sorted(_kept(kiln) - present - (_present(kiln) or set()))  # one may have been staged meanwhile
    return {name: row["data"] for name in gone for row in kiln.ledger.execute(lookup, os.fsencode(name))}


def loss(kiln: Kiln) -> str:
    """A sentence on the missing proposals, or ""."""
    if not (number := len(missing(kiln))):
        return ""
    return f"{counted(number, 'undecided proposal')} went missing from the kiln, as after `git clean`."


def warnings(kiln: Kiln) -> list[str]:
    """What was lost, with its remedy."""
    return [f"{lost} {RESTORE}"] if (lost := loss(kiln)) else []


def _kept(kiln: Kiln) -> set[str]:
    return {os.fsdecode(row["name"]) for row in kiln.ledger.execute("SELECT name FROM proposal_copies")}


def _present(kiln: Kiln) -> set[str] | None:
    """None if there is no telling."""
    if os.path.islink(kiln.proposals_folder):
        return None
    try:
        return set(os.listdir(kiln.proposals_folder))
    except FileNotFoundError:
        return set()
    except OSError:
        return None

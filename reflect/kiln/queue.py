"""The folder of pending proposals."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from reflect import files
from reflect.errors import InputError, NotFoundError
from reflect.kiln import elsewhere, journal
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import MARKDOWN
from reflect.kiln.own_folder import require_no_link
from reflect.kiln.proposal import Proposal
from reflect.ledger.decisions import Change


@dataclass(frozen=True)
class Queue:
    proposals: list[Proposal]  # most valuable first, similar ones together, folded ones included
    broken: list[str]  # a message for each file that is not a valid proposal

    @property
    def pending(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if not proposal.folded]


def file_names(kiln: Kiln) -> dict[str, str]:
    """Each proposal's file name, by its id."""
    require_no_link(kiln.root, kiln.proposals_folder)
    try:
        names = sorted(os.listdir(kiln.proposals_folder), reverse=True)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(
            f"Cannot read {kiln.proposals_folder}: {error.strerror}.", remedy="Check its permissions."
        ) from None
    by_id: dict[str, str] = {}
    for name in names:
        if name.lower().endswith(MARKDOWN) and not name.startswith("."):
            stem = name.rpartition(".")[0]
            by_id[name if stem in by_id else stem] = name
    return dict(sorted(by_id.items()))


def load_queue(kiln: Kiln, *, containing: bytes = b"") -> Queue:
    """Every proposal, or to save parsing the rest, only those whose file holds `containing`."""
    proposals, broken = [], []
    for proposal_id, name in file_names(kiln).items():
        try:
            proposal = _read(kiln, proposal_id, name)
            if containing not in proposal.data:
                continue
            proposal.check()
        except InputError as error:
            broken.append(str(error))
        except NotFoundError:  # decided elsewhere a moment ago
            continue
        else:
            proposals.append(proposal)
    proposals = elsewhere.with_rejections(kiln, proposals)
    return Queue([proposal for group in grouped(proposals) for proposal in group], broken)


def scan(kiln: Kiln) -> Queue:
    """The valid proposals, in no order, for a caller that looks after every session.

    Only files that changed are read again, and an unchanged one gives the same object as before.
    """
    folder, known = str(kiln.proposals_folder), _scanned(kiln.root)
    current = {}
    for proposal_id, name in file_names(kiln).items():
        with suppress(FileNotFoundError):
            status = os.lstat(f"{folder}/{name}")
            version = (name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            seen = known.files.get(proposal_id)
            current[proposal_id] = (
                seen if seen and seen[0] == version else (version, _valid(kiln, proposal_id, name))
            )
    proposals = elsewhere.with_rejections(kiln, [proposal for _, proposal in current.values() if proposal])
    known.files = current | {proposal.id: (current[proposal.id][0], proposal) for proposal in proposals}
    return Queue(proposals, [])


@dataclass
class _Scanned:
    files: dict[str, tuple[object, Proposal | None]] = field(default_factory=dict)  # by id, with its version


@lru_cache(maxsize=8)
def _scanned(root: Path) -> _Scanned:
    return _Scanned()


def _valid(kiln: Kiln, proposal_id: str, name: str) -> Proposal | None:
    try:
        proposal = _read(kiln, proposal_id, name)
        proposal.check()
    except (InputError, NotFoundError):
        return None
    return proposal


def grouped(proposals: Iterable[Proposal]) -> list[list[Proposal]]:
    """Similar proposals together. A lesson that came in many wordings is worth more than its best one."""
    groups: dict[str, list[Proposal]] = {}
    for proposal in sorted(
        proposals,
        key=lambda proposal: (-proposal.value, -proposal.said_at, proposal.review_data.place, proposal.id),
    ):
        groups.setdefault(proposal.group, []).append(proposal)
    return sorted(groups.values(), key=lambda group: -(group[0].value + 0.25 * min(len(group) - 1, 4)))


def find(kiln: Kiln, prefix: str) -> Proposal:
    """The proposal with this id, or the only one whose id starts so. It may be broken: see `check`."""
    names = file_names(kiln)
    wanted = prefix if prefix in names else prefix.removesuffix(".md")
    matches = [wanted] if wanted in names else [name for name in names if wanted and name.startswith(wanted)]
    if not matches:
        raise NotFoundError(
            f"No proposal has the id `{prefix}`.", remedy="See `reflect proposals list --all`."
        )
    if len(matches) > 1:
        shown = ", ".join(matches[:5]) + (", …" if len(matches) > 5 else "")
        raise NotFoundError(f"`{prefix}` is ambiguous: it matches {shown}.", remedy="Give more of the id.")
    return elsewhere.with_rejections(kiln, [_read(kiln, matches[0], names[matches[0]])])[0]


def reread(kiln: Kiln, proposal: Proposal) -> Proposal:
    return elsewhere.with_rejections(kiln, [_read(kiln, proposal.id, proposal.path.rpartition("/")[2])])[0]


def save(kiln: Kiln, old: Proposal | None, new: Proposal) -> Proposal:
    """Write a proposal, unless its file has changed since `old` was read. Needs `journal.exclusive`."""
    require_no_link(kiln.root, kiln.proposals_folder)
    journal.apply(kiln, Change(new.path, old.data if old else None, new.data))
    if old:
        # An update with no recorded base is judged stale by this time.
        with files.writing(kiln.root / new.path):
            os.utime(kiln.root / new.path, (new.modified, new.modified))
    return new


def _read(kiln: Kiln, proposal_id: str, name: str) -> Proposal:
    path = kiln.proposals_folder / name
    relative = path.relative_to(kiln.root).as_posix()
    if path.is_symlink():
        raise InputError(
            f"{relative} is a link, and links are not followed.", remedy="Replace it with the file itself."
        )
    try:
        return Proposal(proposal_id, relative, files.read_bytes(path), path.stat().st_mtime)
    except FileNotFoundError:
        raise NotFoundError(f"The proposal `{proposal_id}` was decided a moment ago.") from None

"""Showing, promoting and clearing hints."""

from collections.abc import Sequence
from dataclasses import dataclass

from reflect.errors import NotFoundError
from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal
from reflect.kiln.submission import Submission
from reflect.ledger import hints
from reflect.staging import pool as pools
from reflect.staging import stored
from reflect.staging.links import Links
from reflect.staging.rule import joint_confidence
from reflect.staging.writing import Writer
from reflect.text import parse_timestamp, timestamp


@dataclass(frozen=True)
class Hint:
    """A doubtful draft, with any others like it. It becomes a proposal when it is said again."""

    id: str
    title: str
    body: str
    evidence: list[str]  # quotes
    sessions: list[str]
    confidence: float | None
    project: str | None
    said: str | None  # when it was last said


def list_hints(kiln: Kiln) -> list[Hint]:
    """The likeliest first."""
    with pools.gathering_lock(kiln):
        found = [
            _hint(name, list(map(stored.from_row, rows))) for name, rows in hints.drafts(kiln.ledger).items()
        ]
    return sorted(found, key=lambda hint: (hint.confidence or 0, hint.said or ""), reverse=True)


def promote(kiln: Kiln, hint: Hint | str) -> Proposal:
    """Make a hint a proposal, with all its evidence. It may be named by the start of its id."""
    found = find_hint(list_hints(kiln), hint) if isinstance(hint, str) else hint
    with pools.opened(kiln, found.project) as pool:
        rows = hints.drafts(kiln.ledger, [found.id]).get(found.id)
        if not rows:
            raise NotFoundError(
                f"The hint `{found.id}` is gone.", remedy="It may be in `reflect proposals list`."
            )
        drafts = list(map(stored.from_row, rows))
        pool.expect_drafts(drafts)
        writer = Writer(pool, Links(kiln))
        return writer.save(None, writer.new(drafts, ours=False, may_fold=False), [found.id])


def forget_hints(kiln: Kiln, chosen: Sequence[Hint]) -> None:
    """Delete hints with their quotes. Nothing of them is remembered."""
    with pools.gathering_lock(kiln):
        hints.remove(kiln.ledger, [hint.id for hint in chosen])
    kiln.ledger.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def find_hint(among: Sequence[Hint], prefix: str) -> Hint:
    matches = [hint for hint in among if prefix and hint.id.startswith(prefix)]
    if not matches:
        raise NotFoundError(f"No hint has the id `{prefix}`.", remedy="See `reflect proposals hints`.")
    if len(matches) > 1:
        raise NotFoundError(f"`{prefix}` matches several hints.", remedy="Give more of the id.")
    return matches[0]


def _hint(name: str, drafts: Sequence[Submission]) -> Hint:
    lead = max(drafts, key=lambda draft: draft.confidence or 0)
    evidence = [item for draft in drafts for item in draft.evidence]
    said = max((parse_timestamp(item.at) or 0 for item in evidence), default=0)
    return Hint(
        name,
        lead.title,
        lead.body,
        [item.quote for item in evidence],
        list(dict.fromkeys(item.session for item in evidence)),
        joint_confidence(drafts),
        lead.project,
        timestamp(said) if said else None,
    )

"""When unattended reviews pause: once too many proposals have piled up while nobody was looking.

What a backlog or an import brought in does not count, or a first sweep would switch the hooks off.
"""

import json
from collections.abc import Collection, Sequence

from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal


def is_paused(kiln: Kiln, pending: Sequence[Proposal]) -> bool:
    """Whether `max_pending` of these proposals count."""
    if len(pending) < kiln.settings.max_pending:
        return False
    fresh = {row[0] for row in kiln.ledger.execute("SELECT id FROM unattended_proposals")}
    counting = [proposal for proposal in pending if proposal.id in fresh or _was_added(proposal)]
    return len(counting) >= kiln.settings.max_pending


def count_towards_pause(kiln: Kiln, ids: Collection[str]) -> None:
    """Note that these proposals came from an unattended review of a fresh session."""
    if ids:
        kiln.ledger.execute(
            "INSERT OR IGNORE INTO unattended_proposals SELECT value FROM json_each(?)", json.dumps(list(ids))
        )


def _was_added(proposal: Proposal) -> bool:
    """By a person or an agent, one at a time."""
    return not proposal.sessions and not proposal.document.phrases("imported_from")

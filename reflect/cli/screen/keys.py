"""What the review screen tells the person about its keys."""

from collections.abc import Sequence

from reflect import projects
from reflect.cli.screen.view import Hint
from reflect.kiln.proposal import Proposal

HELP = (
    ("a y", "accept"),
    ("i", "accept into your other kiln: the team's, or your personal one"),
    ("r n", "reject"),
    ("w", "reject and say why; later reviews are told"),
    ("e", "edit in $EDITOR"),
    ("c x", "change or add its guard; remove its guard"),
    ("-", "let its guard only remind, and not stop the agent"),
    ("/", "split a gathered proposal into the wordings that it was made of"),
    ("m t", "move: choose where the note lands; change the tags"),
    ("g", "make it global, or give a global one to its project or to this one"),
    ("p", "pin it, so that it comes in full at the start of every session"),
    ("o", "accept in place of the related note, which is no longer recalled"),
    ("+", "add it to the related note"),
    ("A", "accept this one and drop the similar ones"),
    ("R", "reject this one and the similar ones"),
)
MAIN_HINTS = [("a", "accept"), ("r", "reject"), ("w", "reject with why"), ("e", "edit"), ("s", "skip")]
MAIN_HINTS += [("u", "undo"), ("?", "help"), ("q", "quit")]


def further_hints(
    proposal: Proposal, kilns: Sequence[str], *, has_related: bool, has_similar: bool, nags: bool
) -> list[Hint]:
    """The keys that matter for this proposal come first. The view drops those that do not fit."""
    hints = [("A", "accept, drop similar"), ("R", "reject all")] if has_similar else []
    if proposal.kind != "create":
        return hints
    hints += [("-", "only remind")] if nags else []
    hints += [("c", "change guard"), ("x", "no guard")] if proposal.guard else []
    hints += [("/", "split")] if proposal.can_split else []
    hints += [("i", f"into {' or '.join(kilns)} kiln")] if kilns else []
    hints += [("o", "replace related"), ("+", "add to related")] if has_related else []
    hints += [("g", "global" if proposal.project not in (None, projects.UNKNOWN) else "project")]
    hints += [] if proposal.guard else [("c", "add guard")]
    return [*hints, ("p", "pin"), ("m", "move"), ("t", "tags")]

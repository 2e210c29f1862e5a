"""A project's team kiln and the personal one: which is which, for accepting into either."""

from reflect import locations, projects, routing, trust
from reflect.errors import KilnError
from reflect.kiln.kiln import Kiln, current_folder, open_kiln
from reflect.kiln.proposal import Proposal
from reflect.ledger import decisions

TEAM, PERSONAL = "team", "personal"


def kilns_for(kiln: Kiln, proposal: Proposal) -> dict[str, str]:
    """The roots of the trusted kilns that could hold this lesson, as `team` and `personal`."""
    personal = routing.default_kiln()
    serving = [routing.destination(folder, None, None) for folder in _folders_of(kiln, proposal)]
    team = next((root for root in (*serving, str(kiln.root)) if root not in (None, personal)), None)
    roots = {TEAM: team, PERSONAL: personal}
    return {role: root for role, root in roots.items() if root and trust.is_trusted(root)}


def other_kilns(kiln: Kiln, proposal: Proposal) -> dict[str, str]:
    """Those of `kilns_for` in whose queue the proposal is not."""
    return {role: root for role, root in kilns_for(kiln, proposal).items() if root != str(kiln.root)}


def open_chosen(kiln: Kiln, proposal: Proposal, choice: str) -> Kiln:
    """The kiln that `choice` means: `team`, `personal` or a folder."""
    root = kilns_for(kiln, proposal).get(choice) if choice in (TEAM, PERSONAL) else locations.absolute(choice)
    if root is None and choice == PERSONAL:
        raise KilnError("You have no personal kiln.", remedy="Make one with `reflect init FOLDER --default`.")
    if root is None:
        raise KilnError(
            f"No team kiln serves the project of {proposal.id}.",
            remedy="Run `reflect init` on the team's kiln, and give its folder with --into.",
        )
    return kiln if root == str(kiln.root) else open_kiln(root)


def accepted_into(kiln: Kiln) -> list[Kiln]:
    """The other kilns that lessons from this queue went to, so that a review can know them again."""
    return [open_kiln(root) for root in decisions.other_kilns(kiln.ledger) if trust.is_trusted(root)]


def _folders_of(kiln: Kiln, proposal: Proposal) -> list[str]:
    """Where the lesson's project is checked out. One team's lesson is never offered to another's kiln."""
    here = current_folder()
    if proposal.project in (None, projects.UNKNOWN):
        return [here]
    is_here = kiln.project_at(here).covers(proposal.project, proposal.document.string("root_commit"))
    return [*([here] if is_here else []), *projects.folders_of(proposal.project)]

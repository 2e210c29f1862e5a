"""The settings and the ledger to work with, also for someone who has no kiln."""

from dataclasses import dataclass
from pathlib import Path

from reflect import config, locations
from reflect.errors import KilnError
from reflect.kiln.kiln import Kiln, current_folder
from reflect.ledger import Ledger
from reflect.models.gateway import Gateway, open_critic, open_model


@dataclass(frozen=True)
class NoKiln:
    """Stands in for a kiln. Nothing is recalled or staged, and the daily caps still hold."""

    settings: config.Settings
    ledger: Ledger
    notices: list[str]


Workspace = Kiln | NoKiln


def no_kiln(**settings: object) -> NoKiln:
    """The user's own settings, which keywords override."""
    here = current_folder()
    loaded, notices = config.load_settings(Path(here), trusted=False, flags=settings, folder=here)
    return NoKiln(loaded, Ledger(Path(locations.data_folder(), "no-kiln", "ledger.sqlite")), notices)


def require_kiln(workspace: Workspace) -> Kiln:
    if isinstance(workspace, NoKiln):
        raise KilnError(
            "No kiln found to stage it in.",
            remedy="Make one with `reflect init FOLDER`, or name one with --kiln.",
        )
    return workspace


def open_judge(workspace: Workspace) -> Gateway | None:
    """`eval_model`, else `model`."""
    settings, ledger = workspace.settings, workspace.ledger
    return open_critic(settings, ledger) or open_model(settings, ledger)


def open_writer(workspace: Workspace) -> Gateway | None:
    """`model`, else `eval_model`."""
    settings, ledger = workspace.settings, workspace.ledger
    return open_model(settings, ledger) or open_critic(settings, ledger)

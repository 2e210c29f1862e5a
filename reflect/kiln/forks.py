"""Recording, in a kiln inside a fork, whose fork that is. Upstream has no other way to know."""

from contextlib import suppress

from reflect import files, projects
from reflect.errors import KilnError, WriteError
from reflect.kiln.kiln import Kiln
from reflect.kiln.own_folder import require_no_link
from reflect.projects import checkouts, links
from reflect.projects.marks import short_name


def record_fork(kiln: Kiln, project: str | None) -> None:
    """Call it when a note of `project` lands. The note stands even if the record cannot be written."""
    root = projects.repository_root(kiln.root) if project else None
    if project is None or root is None:
        return
    checkout = checkouts.checkout_at(root)
    # A fork that kept the last name is known by its first commit.
    upstreams = [name for name in checkout.other_names if short_name(name) != short_name(project)]
    for upstream in upstreams if project in checkout.own_names else ():
        path, content = links.link_file(kiln.root, [project, upstream], links.FORKS)
        with suppress(WriteError, KilnError):
            require_no_link(kiln.root, path)
            if not path.exists():
                files.write_atomically(path, content)

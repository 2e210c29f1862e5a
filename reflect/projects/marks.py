"""The marks by which a project is known. A note applies where one of its marks is among the project's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

UNKNOWN = "unknown"  # as a note's `project`: it came from some project, and applies in none until told which

_REMOTE = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@:]+@)?([^/:]+):(?!//))(.+)", re.I)
_RESPELLINGS = (
    (r"^(?:ssh|altssh|www)\.", ""),
    (r"^(?:[^/]+[.-])?(github\.com|gitlab\.com|bitbucket\.org)(?:[._-][^/]+)?/", r"\1/"),
    (r"^(?:dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),
    (r"/_git/", "/"),
    (r"^([^/]+)/scm/(?=[^/]+/[^/]+$)", r"\1/"),  # Bitbucket's own server, over HTTP
    (r"\.git$", ""),
)
# A host with no dot is a nickname from somebody's SSH config, so it may stand for any host.
_ANY_HOST, _NICKNAME = "any-host:", "nickname:"
_COMMIT_CHARS = 12


@dataclass(frozen=True)
class Project:
    """A project as seen from one place. Outside any, it has no name and no marks."""

    name: str | None = None  # what a lesson learned here gets as its `project`
    marks: frozenset[str] = frozenset()

    def covers(self, project: str | None, root_commit: str | None = None) -> bool:
        """Whether a note with this front matter applies here. A global one always does."""
        return project is None or not self.marks.isdisjoint(marks_of(project, root_commit))


def marks_of(project: str | None, root_commit: str | None = None) -> frozenset[str]:
    """A note's marks. All depend on `project`, so editing that line alone moves the note."""
    if project is None:
        return frozenset()
    return _marks(project, root_commit, always=_ANY_HOST, if_nickname=_NICKNAME)


def marks_answered(names: Iterable[str], root_commit: str | None = None) -> frozenset[str]:
    """The marks of a project that goes by these names."""
    each = [_marks(name, root_commit, always=_NICKNAME, if_nickname=_ANY_HOST) for name in names]
    return frozenset().union(*each)


def _marks(name: str, root_commit: str | None, *, always: str, if_nickname: str) -> frozenset[str]:
    name = _usual_spelling(name)
    host, _, path = name.partition("/")
    marks = {name}
    if "/" in path:
        marks.add(always + path)
        if "." not in host:
            marks.add(if_nickname + path)
    # Copies of one template share their first commit too, so a fork must also have kept the name.
    if root_commit and path:
        marks.add(f"{root_commit[:_COMMIT_CHARS]}:{short_name(name)}")
    return frozenset(marks)


def _usual_spelling(name: str) -> str:
    name = normalise_remote(name) or name.strip().lower()
    for pattern, usual in _RESPELLINGS:
        name = re.sub(pattern, usual, name)
    return name


def normalise_remote(url: str) -> str | None:
    """`host/owner/name`, without scheme, credentials or port. None for a remote that is a local path."""
    found = _REMOTE.fullmatch(url.strip())
    if not found:
        return None
    return f"{found[1] or found[2]}/{found[3].strip('/').removesuffix('.git')}".lower()


def short_name(project: str) -> str:
    """`shop`, for `github.com/acme/shop`."""
    return project.rpartition("/")[2]


def goes_by(project: str | None, name: str) -> bool:
    """Whether `name` is this identity, or its last parts such as `shop` or `acme/shop`."""
    return project is not None and f"/{project}".lower().endswith(f"/{name}".lower())

"""One staged proposal, whoever wrote it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from reflect import files
from reflect.errors import InputError
from reflect.kiln.cautions import cautions, local_wording
from reflect.kiln.document import Document
from reflect.kiln.notes import title_of
from reflect.text import parse_timestamp

REVIEW_KEY = "reflection"
STAGING_KEYS = ("source", "status", "session", "created", "target", "kind", "model", REVIEW_KEY)
KINDS = ("create", "update", "skill")
_ADDITIONS = re.compile(r"\n\n(?:\*\*(?:Why|Next time):\*\* |Said after the agent |Related: \[\[)")


@dataclass(frozen=True)
class Evidence:
    quote: str
    session: str = ""
    agent: str = ""
    at: str = ""
    before: str = ""  # what the agent had just said or done
    after: str = ""  # how it answered


@dataclass(frozen=True)
class Related:
    path: str
    title: str = ""


@dataclass(frozen=True)
class Proposal:
    id: str
    path: str  # relative to the kiln
    data: bytes
    modified: float = 0

    @cached_property
    def document(self) -> Document:
        return Document.parse(self.data)

    @property
    def hash(self) -> str:
        return files.content_hash(self.data)

    @property
    def title(self) -> str:
        return title_of(self.document, self.document.string("name") or self.id)

    @property
    def body(self) -> str:
        return self.document.prose

    @property
    def lesson(self) -> str:
        return lesson_of(self.body)

    @property
    def kind(self) -> str:
        return self.document.string("kind") or "create"

    @property
    def type(self) -> str | None:
        return self.document.string("type")

    @property
    def target(self) -> str | None:
        return self.document.string("target")

    @property
    def tags(self) -> list[str]:
        return self.document.strings("tags")

    @property
    def confidence(self) -> float | None:
        return self.document.fraction("confidence")

    @property
    def project(self) -> str | None:
        return self.document.string("project")

    @property
    def pinned(self) -> bool:
        return self.document.flag("pinned")

    @property
    def created(self) -> str | None:
        return self.document.string("created")

    @property
    def staged_at(self) -> float:
        return parse_timestamp(self.created) or self.modified

    @property
    def session(self) -> str | None:
        """The first session's id, without its link brackets."""
        value = self.document.fields.get("session")
        while isinstance(value, list) and value:  # YAML reads an unquoted [[link]] as nested lists
            value = value[0]
        return unlinked(value) or None if isinstance(value, str) else None

    @property
    def sessions(self) -> list[str]:
        named = [self.session, *(item.session for item in self.evidence)]
        return list(dict.fromkeys(session for session in named if session))

    @property
    def seen(self) -> int:
        """In how many sessions it came up."""
        return max(len(self.sessions), 1)

    @property
    def agent(self) -> str:
        return next((item.agent for item in self.evidence if item.agent), "")

    @property
    def evidence(self) -> list[Evidence]:
        return [Evidence(**entry) for entry in _entries(self.review.get("evidence"), Evidence)]

    @property
    def related(self) -> list[Related]:
        return [Related(**entry) for entry in _entries(self.review.get("related"), Related)]

    @cached_property
    def group(self) -> str:
        """Shared by similar proposals."""
        return self.detail("group") or self.id

    @property
    def folded(self) -> bool:
        """It is like a proposal that was rejected, so it stays out of the queue."""
        return bool(self.detail("like_rejected"))

    @cached_property
    def warnings(self) -> list[str]:
        found = cautions(
            "\n".join([self.title, self.body, *self.tags, self.document.string("description") or ""])
        )
        is_global_note = self.kind == "create" and not self.project
        if is_global_note and (words := local_wording(f"{self.title}\n{self.lesson}")):
            found.append(f"says “{words}” but is global, so it would be recalled in every project")
        if stated_in := self.detail("stated_in"):
            found.append(f"already stated in {stated_in}")
        if reverses := self.detail("may_reverse"):
            found.append(f"may reverse {reverses}")
        if author := self.detail("proposed_by"):
            found.append(f"written by an agent ({author}), with no words of yours as evidence")
        if self.folded:
            found.append(f"like the rejected “{self.detail('like_rejected')}”")
        return found

    @property
    def value(self) -> float:
        """Orders the queue: a lesson that keeps coming up outranks one that was stated confidently once."""
        confidence = 0.5 if self.confidence is None else self.confidence
        return confidence + 0.5 * min(self.seen - 1, 4) - (1 if self.detail("stated_in") else 0)

    @property
    def review(self) -> dict[str, Any]:
        """Our own review data."""
        value = self.document.fields.get(REVIEW_KEY)
        return value if isinstance(value, dict) else {}

    def detail(self, key: str) -> str:
        value = self.review.get(key)
        return value if isinstance(value, str) else ""

    def with_document(self, document: Document) -> "Proposal":
        return replace(self, data=document.to_bytes())

    def with_review(self, **details: object) -> "Proposal":
        """Set review data. An empty value removes its key."""
        merged = {key: value for key, value in (self.review | details).items() if value}
        return self.with_document(self.document.with_fields({REVIEW_KEY: merged or None}))

    def check(self) -> None:
        """Raise `InputError` if the file cannot be taken for a proposal."""
        if problem := self._problem():
            raise InputError(
                f"{self.path} is broken: {problem}. "
                f"Mend it with `reflect proposals edit {self.id}`, or reject it."
            )

    def _problem(self) -> str | None:
        document = self.document
        if "\0" in document.header or document.content.count("\0") > len(document.content) // 20 + 2:
            return "it is not text"
        if not document.header and re.match(r"\s*---[ \t]*[\r\n]+\w+:", document.body):
            return "its front matter has no closing `---`"
        # Crucible does not escape backslashes in titles, and its proposals have to work as they are.
        if document.problem and replace(document, header=document.header.replace("\\", "\\\\")).problem:
            return f"its front matter is not valid ({document.problem})"
        if not self.body and not document.string("title"):
            return "it is empty"
        if self.kind not in KINDS:
            return f"its kind is `{self.kind}`, and not one of {', '.join(KINDS)}"
        if isinstance(document.fields.get("target"), list | dict):
            return "its target is not a path"
        return None


def _entries(listed: object, shape: type[Evidence | Related]) -> list[dict[str, str]]:
    """The items of a list that fit `shape`, after whatever editing. A bare string is the first field."""
    names = list(shape.__annotations__)
    items = listed if isinstance(listed, list) else []
    entries = [item if isinstance(item, dict) else {names[0]: item} for item in items]
    fitted = [{name: entry[name] for name in names if isinstance(entry.get(name), str)} for entry in entries]
    return [entry for entry in fitted if names[0] in entry]


def lesson_of(body: str) -> str:
    """A lesson's statement, without the reason, advice, occasion and links that follow it."""
    return _ADDITIONS.split(body, maxsplit=1)[0]


def link_to(path: str) -> str:
    return f"[[{PurePosixPath(path).with_suffix('')}]]"


def unlinked(name: str) -> str:
    return name.removeprefix("[[").removesuffix("]]")

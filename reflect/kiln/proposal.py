"""One staged proposal, whoever wrote it."""

import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from reflect import files, projects
from reflect.errors import InputError
from reflect.kiln.cautions import cautions, local_wording
from reflect.kiln.document import Document
from reflect.kiln.notes import title_of
from reflect.kiln.review_data import Evidence as Evidence
from reflect.kiln.review_data import Related as Related
from reflect.kiln.review_data import ReviewData as ReviewData
from reflect.kiln.review_data import Wording, words_of
from reflect.lesson_body import lesson_of
from reflect.text import parse_timestamp

REVIEW_KEY = "reflection"
STAGING_KEYS = ("source", "status", "session", "created", "target", "kind", "model", REVIEW_KEY)
KINDS = ("create", "update", "skill")


@dataclass(frozen=True)
class Proposal:
    id: str
    path: str  # relative to the kiln
    data: bytes
    modified: float = 0
    rejected_elsewhere: bool = field(default=False, compare=False)  # found as the queue is read; not stored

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
    def root_commit(self) -> str | None:
        return self.document.string("root_commit")

    @property
    def pinned(self) -> bool:
        return self.document.flag("pinned")

    @property
    def created(self) -> str | None:
        return self.document.string("created")

    @property
    def staged_at(self) -> float:
        return parse_timestamp(self.created) or self.modified

    @cached_property
    def said_at(self) -> float:
        """When the person last said it, which for a backlog is long before it was staged."""
        times = [parse_timestamp(item.at) or 0 for item in self.evidence]
        return max(self.staged_at, *times) if times else self.staged_at

    @property
    def guard(self) -> dict[str, Any] | None:
        value = self.document.fields.get("guard")
        return value if isinstance(value, dict) else None

    @property
    def wordings(self) -> list[Wording]:
        """The ways in which it was put, each with all its quotes. Empty unless it was gathered."""
        distinct: dict[str, Wording] = {}
        for wording in self.review_data.wordings:
            key = words_of(lesson_of(wording.body) or wording.title)
            known = distinct.get(key)
            distinct[key] = replace(known, quotes=known.quotes + wording.quotes) if known else wording
        return list(distinct.values())

    @property
    def can_split(self) -> bool:
        return len(self.wordings) > 1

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
        return max(len(self.sessions), self.document.count("said_in") or 1)

    @property
    def agent(self) -> str:
        return next((item.agent for item in self.evidence if item.agent), "")

    @property
    def evidence(self) -> list[Evidence]:
        return list(self.review_data.evidence)

    @property
    def related(self) -> list[Related]:
        return list(self.review_data.related)

    @cached_property
    def group(self) -> str:
        """Shared by similar proposals."""
        return self.review_data.group or self.id

    @property
    def folded(self) -> bool:
        """It is like a proposal that was rejected, so it stays out of the queue."""
        return bool(self.review_data.like_rejected) or self.rejected_elsewhere

    @cached_property
    def warnings(self) -> list[str]:
        found = cautions(
            "\n".join([self.title, self.body, *self.tags, self.document.string("description") or ""])
        )
        is_global_note = self.kind == "create" and not self.project
        if is_global_note and (words := local_wording(f"{self.title}\n{self.lesson}")):
            found.append(f"says “{words}” but is global, so it would be recalled in every project")
        elif is_global_note and (folder := self.review_data.no_project_in):
            found.append(f"no project was found at {folder}, so it would be recalled in every project")
        if self.project == projects.UNKNOWN:
            found.append("its project is unknown, so it would be recalled nowhere until you choose one")
        if stated_in := self.review_data.stated_in:
            found.append(f"already stated in {stated_in}")
        if reverses := self.review_data.may_reverse:
            found.append(f"may reverse {reverses}")
        if restated := self.review_data.restates:
            found.append(f"says the same as {restated}")
        if opposite := self.review_data.opposes:
            found.append(f"the opposite of “{opposite}”")
        if author := self.review_data.proposed_by:
            found.append(f"written by an agent ({author}), with no words of yours as evidence")
        if rejected := self.review_data.like_rejected:
            found.append(f"like the rejected “{rejected}”")
        elif self.rejected_elsewhere:
            found.append("like one that was rejected on another machine")
        return found

    @cached_property
    def value(self) -> float:
        """Orders the queue: a lesson that keeps coming up outranks one that was stated confidently once."""
        confidence = 0.5 if self.confidence is None else self.confidence
        is_known = self.review_data.stated_in or self.review_data.restates
        return confidence + 0.5 * math.log2(self.seen) - (1 if is_known else 0)

    @cached_property
    def review_data(self) -> ReviewData:
        return ReviewData.read(self.review)

    @property
    def review(self) -> dict[str, Any]:
        """The review data as the file has it. `review_data` is the typed form."""
        value = self.document.fields.get(REVIEW_KEY)
        return value if isinstance(value, dict) else {}

    def detail(self, key: str) -> str:
        """One text from the review data, or ""."""
        value = self.review.get(key)
        return value if isinstance(value, str) else ""

    def with_document(self, document: Document) -> "Proposal":
        return replace(self, data=document.to_bytes())

    def with_review(self, **details: object) -> "Proposal":
        """Set review data. An empty value removes its key."""
        merged = {key: value for key, value in (self.review | details).items() if value}
        return self.with_document(self.document.with_fields({REVIEW_KEY: merged or None}))

    def with_review_data(self, data: ReviewData) -> "Proposal":
        """Only what changed is rewritten, and keys that another tool added stay."""
        before, after = self.review_data.stored(), data.stored()
        changed = [key for key in before | after if before.get(key) != after.get(key)]
        return self.with_review(**{key: after.get(key) for key in changed})

    def check(self) -> None:
        """Raise `InputError` if the file cannot be taken for a proposal."""
        if problem := self._problem():
            raise InputError(
                f"{self.path} is broken: {problem}.",
                remedy=f"Mend it with `reflect proposals edit {self.id}`, or reject it.",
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


def link_to(path: str) -> str:
    return f"[[{PurePosixPath(path).with_suffix('')}]]"


def unlinked(name: str) -> str:
    return name.removeprefix("[[").removesuffix("]]")

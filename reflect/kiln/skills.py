"""Skill drafts, in the Agent Skills format."""

import re

from reflect.errors import InputError
from reflect.kiln.document import Document
from reflect.text import squeeze

_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


def skill_problem(name: str, description: str) -> str | None:
    if len(name) > 64 or not _NAME.fullmatch(name):
        return "its `name` must be 1 to 64 lower-case letters, digits and single hyphens"
    if not 0 < len(description.strip()) <= 1024:
        return "its `description` must have 1 to 1,024 characters"
    return None


def skill_file(name: str, description: str, instructions: str) -> bytes:
    """Built afresh, so that a draft cannot bring keys such as `allowed-tools` along."""
    if problem := skill_problem(name, description):
        raise InputError(f"This is not a valid skill: {problem}.", remedy="Edit the proposal.")
    fields = {
        "name": name,
        # The reference validator ends the front matter at any `---`.
        "description": re.sub("-{3,}", "—", squeeze(description)),
        "metadata": {"crucible-source": "reflection"},
    }
    return Document().with_fields(fields).with_body(f"\n{instructions}").to_bytes()

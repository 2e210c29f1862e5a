"""The rules in Claude Code's and Codex's own memories. Most of those are news about work, and stay."""

import re
from collections.abc import Iterator

from reflect.kiln.document import Document
from reflect.lesson_body import compose
from reflect.notes.importing.phrasing import Topic
from reflect.notes.importing.rules import Rule, rules_in, title_from
from reflect.sentences import split_sentences
from reflect.text import squeeze

_INDEX_LINE = re.compile(r"(?m)^[ \t]*[-*][ \t]*\[[^\]\n]*\]\([^)\n]*\.md\).*$")
_TASK_GROUP = re.compile(r"(?m)^(?=# Task Group:)")
_APPLIES_TO = re.compile(r"(?m)^applies_to:[ \t]*cwd=([^;\n]+)")
_PREFERENCES = re.compile(r"(?ims)^## User preferences[ \t]*$(.*?)(?=^#{1,2} |\Z)")
_ADVICE = re.compile(
    r"(?ims)^## (?:General tips|Reusable knowledge|Failures and.*?)[ \t]*$(.*?)(?=^#{1,2} |\Z)"
)
_TASK_MARKS = re.compile(r"(?:[ \t]*\[Task \d+\])+")


def claude_rules(document: Document) -> list[Rule]:
    """A file with a `type` is one memory. Any other, such as the index, may list several."""
    metadata = document.fields.get("metadata")
    kind = document.string("type") or (metadata.get("type") if isinstance(metadata, dict) else None)
    if not kind:
        return rules_in(_INDEX_LINE.sub("", document.prose))
    description = squeeze(document.string("description") or "")
    body = document.prose or description
    stated = _plain_rules(f"{description}\n\n{body}")
    if not body.strip() or not (kind == "feedback" or (stated and kind != "reference")):
        return []
    opening = body.strip().partition("\n\n")[0]
    name = document.string("name") or ""
    # The name is often a slug or a topic, and the briefing gives a lesson by its title.
    titled = [*_plain_rules(name), *stated]
    title = titled[0].title if titled else title_from(description or split_sentences(opening)[0])
    return [Rule(title, body, opening)]


def codex_rules(content: str) -> Iterator[tuple[str | None, Rule]]:
    """Each rule, with the folder that its task group names. None means that it holds everywhere."""
    for group in _TASK_GROUP.split(_TASK_MARKS.sub("", content)):
        applies_to = _APPLIES_TO.search(group)
        folder = applies_to[1].strip(" `") if applies_to else None
        sections = _PREFERENCES.findall(group)
        found = [_preference(line) for section in sections for line in re.findall(r"(?m)^- +(\S.*)", section)]
        found += [rule for section in _ADVICE.findall(group) for rule in _plain_rules(section)]
        if (
            not re.search(r"(?m)^(?:# Task Group:|## User Profile|## What's in Memory)", content)
            and not found
        ):
            found = rules_in(group)  # not the layout that we know
        yield from ((folder, rule) for rule in found)


def _preference(line: str) -> Rule:
    """Codex writes `when ..., the user said "..." -> what to do`."""
    occasion, arrow, advice = line.rpartition(" -> ")
    if not arrow or not advice.strip():
        return Rule(title_from(split_sentences(line)[0]), line, line)
    advice = advice[0].upper() + advice[1:]
    return Rule(title_from(advice), compose(advice, why=occasion), line)


def _plain_rules(section: str) -> list[Rule]:
    """Only what is unmistakably a rule."""
    return rules_in(section, topic=Topic.DESCRIPTION)

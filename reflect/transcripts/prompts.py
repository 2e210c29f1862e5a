"""Telling a person's words from the rest of what agents file under the user's role.

All formats share these rules, since exporters and converters carry one agent's wrappers into another format.
The prompt hook uses them too, so this imports little, and its patterns are compiled on first use.
"""

import re

from reflect.transcripts.injected import lead_in_to_notes, strip_injected
from reflect.transcripts.machine_text import KNOWN

_INTERRUPTIONS = ("[Request interrupted", "<turn_aborted>")
_PLAN, _PLAN_FEEDBACK = "Implement the following plan:", "\nUser feedback on this plan:"
_WHOLE = "(?s)" + "|".join(KNOWN["whole"])
_SPANS = "(?s)" + "|".join(KNOWN["spans"])
_OPENING_TAG = r"<([A-Za-z][\w:.-]{0,80})(?:\s[^<>]{0,1000})?>"
_CLOSING_TAG = r"</([A-Za-z][\w:.-]{0,80})>\Z"
_SLASH_COMMAND = r"/([A-Za-z][\w:-]*)(?:\s+|\Z)"
_SHORT_ELEMENT = 80
_MOST_BLOCKS = 50  # peeling one copies the rest


def human_words(text: str) -> str:
    """What a person typed in a prompt, or in one part of a user message. Often that is nothing."""
    lead_in = lead_in_to_notes(text)
    text = strip_injected(text).strip()
    if text == lead_in:  # the reason that we gave for sending the agent back
        return ""
    if text.startswith("[Request interrupted"):
        text = text.partition("]")[2].lstrip()
    if text.startswith(("<command-name>", "<command-message>", "<command-args>")):
        is_setting = between(text, "command-name").lstrip("/") in KNOWN["setting_commands"]
        text = "" if is_setting else between(text, "command-args")
    elif text.startswith(_PLAN):
        text = text.partition(_PLAN_FEEDBACK)[2].strip()
    elif not text.startswith(KNOWN["notices"]):
        text = _request_in(text)
    return "" if _is_machine_message(text) else text


def command_arguments(line: str) -> str:
    """A typed line without the name of its slash command, if it has one. Of a setting nothing is left."""
    command = re.match(_SLASH_COMMAND, line)
    if command is None:
        return line
    return "" if command[1] in KNOWN["setting_commands"] else line[command.end() :]


def between(text: str, tag: str) -> str:
    """What the first element named `tag` holds."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def is_interruption(text: str) -> bool:
    """Whether this is an agent's note that the person stopped it."""
    return text.lstrip().startswith(_INTERRUPTIONS)


def _is_machine_message(text: str) -> bool:
    if text.startswith(KNOWN["notices"]) or text.startswith(KNOWN["observers"]):
        return True
    return not command_arguments(text) or bool(re.fullmatch(_WHOLE, text))


def _request_in(text: str) -> str:
    """A prompt without the context that its host put around it."""
    if text.startswith(("#", "<")):
        for heading in KNOWN["request_headings"]:
            if heading in text:
                text = text.rpartition(heading)[2].strip()
    if text.startswith("<"):
        text = _quoted_request(text) or text
    if "---" in text or "<" in text:
        text = re.sub(_SPANS, "", text).strip()
    for _ in range(_MOST_BLOCKS):
        peeled = _without_last_block(_without_first_block(text))
        if peeled == text or peeled.startswith(KNOWN["notices"]):
            return peeled
        text = peeled
    return text


def _quoted_request(text: str) -> str:
    tags, first = "|".join(KNOWN["request_tags"]), re.match(_OPENING_TAG, text)
    if first and _is_persons_tag(first[1]):
        return ""
    opening = re.search(rf"<({tags})(?: [^<>\n]{{0,200}})?>", text)
    return text[opening.end() :].partition(f"</{opening[1]}>")[0].strip() if opening else ""


def _without_first_block(text: str) -> str:
    opening = re.match(_OPENING_TAG, text) if text.startswith("<") else None
    if opening is None or _is_persons_tag(opening[1]):
        return text
    _, closing, rest = text.partition(f"</{opening[1]}>")
    # Words on the same line as a short element of HTML are about that element.
    is_inline = (
        "_" not in opening[1] and len(text) - len(rest) < _SHORT_ELEMENT and re.match(r" *[^\s<]", rest)
    )
    if closing and (not rest or (not is_inline and _is_programs_tag(opening[1]))):
        return rest.strip()
    return text


def _without_last_block(text: str) -> str:
    closing = re.search(_CLOSING_TAG, text[-100:]) if text.endswith(">") else None
    if closing is None or not _is_programs_tag(closing[1]):
        return text
    before = text[: max(text.rfind(f"\n<{closing[1]}"), 0)].rstrip()
    # A block that the person introduces, or refers to by its name, is part of what they said.
    return before if before and not before.endswith(":") and closing[1] not in before else text


def _is_programs_tag(name: str) -> bool:
    """Programs name their tags `like_this` or `like-this`, where HTML and people mostly use one word."""
    return name in KNOWN["attachments"] or (bool(re.search("[_:-]", name)) and not _is_persons_tag(name))


def _is_persons_tag(name: str) -> bool:
    return name.lower().startswith("private") or name.lower() in KNOWN["prose_tags"]

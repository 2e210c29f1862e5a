"""Content blocks in Anthropic's style, which Claude Code, Claude.ai, Cursor and message arrays share."""

import re

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import (
    Record,
    first_string,
    mapping,
    mappings,
    parts,
    string,
    text_of,
    texts,
)

REJECTIONS = (
    "The user doesn't want to proceed",
    "The user doesn't want to take this action",
    "Permission for this tool use was denied",
)
_FEEDBACK = re.compile(r"[Tt]he user said:\s")
_AFTER_FEEDBACK = "\n\nNote: The user's next message may contain"
_ANSWER = re.compile(r'"([^"\n]{1,500})"="(.{0,2000}?)"(?=, "|\. You can now)', re.S)


def add_assistant(builder: Builder, content: object, *, id: str = "", continues: bool = False) -> None:
    for block in parts(content):
        kind = block.get("type")
        if kind in ("tool_use", "server_tool_use", "mcp_tool_use", "toolCall"):
            key = string(block.get("id"))
            builder.call(
                key, string(block.get("name")), block.get("input") or block.get("arguments"), id=id and key
            )
            if block.get("name") == "AskUserQuestion":
                builder.menu_labels = _labels(mapping(block.get("input")))
        elif kind in ("tool_result", "mcp_tool_result"):
            _add_result(builder, block, {}, "")
        elif kind in ("thinking", "reasoning"):
            builder.assistant(thinking=first_string(block, "thinking", "text"), id=id, continues=continues)
        elif kind in ("text", "output_text", None):
            builder.assistant(string(block.get("text")), id=id, continues=continues)
            continues = True
        elif "name" in block:
            builder.drift.count_call(is_understood=False)


def add_results(builder: Builder, content: object, *, details: object = None, id: str = "") -> list[str]:
    """Add the tool results in a user message, and return the parts of it that are text."""
    if isinstance(content, str):
        return [content]
    others = []
    for block in parts(content):
        if block.get("type") == "tool_result":
            _add_result(builder, block, mapping(details), id)
        else:
            others.append(block)
    return texts(others) if others else []


def _add_result(builder: Builder, block: Record, details: Record, id: str) -> None:
    key, output = string(block.get("tool_use_id")), text_of(block.get("content"))
    # Only the start counts, since a file that the agent read can hold the same words.
    if output.startswith(REJECTIONS) and block.get("is_error") is not False:
        builder.refusal(key, output, feedback_in(output), id=id and f"{id}:{key}")
    elif output.startswith("[Request interrupted"):
        builder.refusal(key, output)
    else:
        call = builder.result(key, output, failed=block.get("is_error") is True)
        if call.tool in ("AskUserQuestion", "") and (answers := _answers(output, details)):
            call.text = ""
            _add_answers(builder, answers, details, id and f"{id}:{key}")


def feedback_in(notice: str) -> str:
    """What the person said, in Claude Code's notice that they refused a call."""
    feedback = "".join(_FEEDBACK.split(notice, 1)[1:]).partition(_AFTER_FEEDBACK)[0]
    return "" if feedback.lstrip().startswith("The user wants to clarify") else feedback


def _answers(output: str, details: Record) -> Record:
    """What the person answered to each question."""
    answers = mapping(details.get("answers"))
    if not answers and output.startswith("User has answered your question"):
        return dict(_ANSWER.findall(output[:20_000]))
    return answers


def _add_answers(builder: Builder, answers: Record, details: Record, id: str) -> None:
    """A label that was picked from the agent's menu is the agent's wording, so it stays with the question."""
    labels = _labels(details) | builder.menu_labels
    asked, typed = [], []
    for question, answer in answers.items():
        words = text_of(answer).strip()
        picked, own = (words, "") if _is_picked(words, labels) else ("", words)
        note = string(mapping(mapping(details.get("annotations")).get(question)).get("notes"))
        asked.append(f"{question} (Chosen: {picked})" if picked else question)
        typed.append("\n".join(dict.fromkeys([own, "" if note.strip() == picked else note])))
    builder.assistant("\n".join(asked))
    builder.human(*typed, id=id, occasion="answer")


def _labels(menu: Record) -> set[str]:
    options = (
        option for asked in mappings(menu.get("questions")) for option in mappings(asked.get("options"))
    )
    return {string(option.get("label")) for option in options}


def _is_picked(answer: str, labels: set[str]) -> bool:
    """Whether an answer is nothing but labels. Several are joined by commas."""
    rest = f"{answer}, "
    for label in sorted(filter(None, labels), key=len, reverse=True):
        rest = rest.replace(f"{label}, ", "", 1)
    return not rest or answer.endswith("(Recommended)")

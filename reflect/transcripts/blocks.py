"""Content blocks in Anthropic's style, which Claude Code, Claude.ai, Cursor and message arrays share."""

import re

from reflect.transcripts.builder import Builder
from reflect.transcripts.shapes import Record, first_string, mapping, parts, string, text_of, texts

_REJECTIONS = (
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
        if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
            key = string(block.get("id"))
            builder.call(key, string(block.get("name")), block.get("input"), id=id and key)
        elif kind in ("tool_result", "mcp_tool_result"):
            _add_result(builder, block, {}, "")
        elif kind in ("thinking", "reasoning"):
            builder.assistant(thinking=first_string(block, "thinking", "text"), id=id, continues=continues)
        elif kind in ("text", "output_text", None):
            builder.assistant(string(block.get("text")), id=id, continues=continues)
            continues = True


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
    if output.startswith(_REJECTIONS) and block.get("is_error") is not False:
        builder.result(key, "", rejected=True)
        feedback = "".join(_FEEDBACK.split(output, 1)[1:]).partition(_AFTER_FEEDBACK)[0]
        if not feedback.lstrip().startswith("The user wants to clarify"):
            builder.human(feedback, id=id and f"{id}:{key}", occasion="rejection")
    elif output.startswith("[Request interrupted"):
        builder.result(key, "", rejected=True)
    else:
        call = builder.result(key, output, failed=block.get("is_error") is True)
        if call.tool in ("AskUserQuestion", "") and (answers := _answers(output, details)):
            call.text = ""
            builder.assistant("\n".join(answers))
            builder.human(*answers.values(), id=id and f"{id}:{key}", occasion="answer")


def _answers(output: str, details: Record) -> dict[str, str]:
    """What the person answered to each question."""
    answers = mapping(details.get("answers"))
    if not answers and output.startswith("User has answered your question"):
        answers = dict(_ANSWER.findall(output[:20_000]))
    notes = mapping(details.get("annotations"))
    return {
        question: "\n".join(
            dict.fromkeys([text_of(answer), string(mapping(notes.get(question)).get("notes"))])
        )
        for question, answer in answers.items()
    }

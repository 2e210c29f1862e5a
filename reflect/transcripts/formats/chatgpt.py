"""A conversation in ChatGPT's export: a tree, of which the branch last shown counts."""

import re

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, branch, first_string, mapping, parts, string, time_of
from reflect.transcripts.session import Session

_PROSE = ("text", "multimodal_text")
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[^【】†]{1,20}†[^【】]{0,200}】")


def recognises(record: Record) -> bool:
    return isinstance(record.get("mapping"), dict) and ("current_node" in record or "title" in record)


def read(record: Record) -> Session:
    builder = Builder("chatgpt", first_string(record, "conversation_id", "id"))
    builder.at(time_of(record.get("create_time")))
    if record.get("is_do_not_remember"):
        builder.session.excluded = "a chat that was kept out of ChatGPT's memory"
    nodes = {id: mapping(node) for id, node in record["mapping"].items()}
    leaf = string(record.get("current_node"))
    for node in branch(nodes, leaf if leaf in nodes else _last_leaf(nodes), "parent"):
        _add(builder, mapping(node.get("message")))
    builder.at(time_of(record.get("update_time")))
    return builder.finish()


def _last_leaf(nodes: dict[str, Record]) -> str:
    parents = {string(node.get("parent")) for node in nodes.values()}
    return next((id for id in reversed(nodes) if id not in parents), "")


def _add(builder: Builder, message: Record) -> None:
    role, content = mapping(message.get("author")).get("role"), mapping(message.get("content"))
    about = mapping(message.get("metadata"))
    if about.get("is_visually_hidden_from_conversation") or about.get("is_user_system_message"):
        return
    is_prose = content.get("content_type") in _PROSE
    # A part that is an object holds text if it was spoken.
    text = "\n".join(string(part.get("text")) for part in parts(content.get("parts"))).strip()
    builder.at(time_of(message.get("create_time")))
    recipient = string(message.get("recipient"))
    if role == "user" and is_prose:
        builder.human(text)
    elif role == "assistant" and recipient not in ("all", ""):
        builder.call(str(len(builder.session.messages)), recipient, text or content.get("text"))
    elif role == "assistant" and is_prose:
        builder.session.model = string(about.get("model_slug")) or builder.session.model
        builder.assistant(_CITATION.sub("", text))
    elif role == "tool" and builder.awaits(key := str(len(builder.session.messages) - 1)):
        output = text or first_string(content, "text", "result")
        builder.result(key, output, failed=content.get("content_type") == "system_error")

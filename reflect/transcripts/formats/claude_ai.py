"""A conversation from Claude.ai: in the account's export, or as the web app serves it."""

from reflect.transcripts.blocks import add_assistant
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, branch, mappings, string, texts, time_of
from reflect.transcripts.session import Session


def recognises(record: Record) -> bool:
    return "chat_messages" in record


def read(record: Record) -> Session:
    builder = Builder("claude-ai", string(record.get("uuid")))
    builder.session.model = string(record.get("model"))
    builder.at(time_of(record.get("created_at")))
    for message in _shown(record):
        builder.at(time_of(message.get("created_at")))
        blocks = mappings(message.get("content"))
        said = texts(message.get("content"))
        if message.get("sender") == "human":
            spoken = [string(block.get("text")) for block in blocks if block.get("type") == "voice_note"]
            builder.human(*(said or texts(message.get("text")) or spoken))
        else:
            add_assistant(builder, message.get("content"))
            if not said:
                builder.assistant(string(message.get("text")))
    builder.at(time_of(record.get("updated_at")))
    return builder.finish()


def _shown(record: Record) -> list[Record]:
    messages = mappings(record["chat_messages"])
    if not any(message.get("parent_message_uuid") for message in messages):
        return messages
    nodes = {string(message.get("uuid")): message for message in messages if message.get("uuid")}
    return branch(nodes, string(record.get("current_leaf_message_uuid")), "parent_message_uuid") or messages

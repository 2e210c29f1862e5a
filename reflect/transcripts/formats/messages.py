"""Plain lists of messages: Anthropic's, OpenAI's and ShareGPT's."""

import html
import re
from collections import deque
from collections.abc import Iterable, Iterator

from reflect.text import well_formed
from reflect.transcripts.blocks import add_assistant, add_results
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import (
    Record,
    as_text,
    embedded,
    first_string,
    mapping,
    mappings,
    string,
    text_of,
    time_of,
)
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "ai", "bot", "model", "bard", "bing"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "function_response"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
    **{kind: kind for kind in ("function_call", "function_call_output")},
}
_CONTENT_KEYS = ("content", "value", "text", "parts", "message")
_NOT_TYPED = ("injected", "synthetic", "isMeta", "hidden")
_LIST_KEYS = ("messages", "conversations", "conversation", "contents", "input", "items")
_HTML_REPLY = re.compile(r"<(?:div|p)[ >]")
_HTML_BREAK = re.compile(r"<br ?/?>|</(?:p|div|li|pre|h\d|tr)>")
_HTML_TAG = re.compile(r"</?[a-z][^<>]*>")


def recognises(record: Record) -> bool:
    return bool(role_of(record)) and any(key in record for key in (*_CONTENT_KEYS, "tool_calls"))


def recognises_conversation(record: Record) -> bool:
    return bool(_turns(record))


def read(records: Iterator[Record], source: Source) -> Session:
    builder = Builder("messages")
    add_messages(builder, records)
    return builder.finish()


def read_conversation(record: Record) -> Session:
    turns = _turns(record)
    format = "sharegpt" if "from" in turns[0] else "messages"
    builder = Builder(format, first_string(record, "id", "session_id", "conversation_id"))
    builder.session.model, builder.session.cwd = string(record.get("model")), string(record.get("cwd"))
    builder.system(text_of(record.get("system")))
    add_messages(builder, turns)
    return builder.finish()


def role_of(message: Record) -> str:
    return _ROLES.get(first_string(message, "role", "from", "speaker", "sender", "type").strip().lower(), "")


def _turns(record: Record) -> list[Record]:
    lists = (mappings(record.get(key)) for key in _LIST_KEYS)
    return next((turns for turns in lists if any(map(recognises, turns))), [])


def add_messages(builder: Builder, messages: Iterable[Record]) -> None:
    unanswered: deque[str] = deque()  # for results that do not name their call
    for message in messages:
        role = role_of(message)
        content = next((message[key] for key in _CONTENT_KEYS if message.get(key)), None)
        builder.at(time_of(message.get("timestamp") or message.get("created_at")))
        builder.drift.count_record(is_known=bool(role) or not message.keys() & _CONTENT_KEYS)
        if role == "user":
            typed = add_results(builder, content)
            if typed and not any(message.get(flag) is True for flag in _NOT_TYPED):
                builder.human(*typed)
        elif role == "assistant":
            builder.assistant(thinking=first_string(message, "reasoning_content", "reasoning", "thinking"))
            add_assistant(builder, _without_html(content) if "value" in message else content)
            calls = mappings(message.get("tool_calls")) or mappings([message.get("function_call")])
            unanswered = deque(_add_call(builder, call) for call in calls)
        elif role == "function_call":
            unanswered.append(_add_call(builder, embedded(content) or message))
        elif role == "system":
            builder.system(text_of(content))
        elif role:
            key = first_string(message, "tool_call_id", "call_id")
            key = key or (unanswered.popleft() if unanswered else "")
            output = as_text(content or message.get("output"))
            result = builder.result(key, output, failed=message.get("is_error") is True)
            if not result.tool:
                result.tool = well_formed(string(message.get("name")))


def _add_call(builder: Builder, call: Record) -> str:
    function = mapping(call.get("function")) or call
    key = first_string(call, "call_id", "id") or f"#{len(builder.session.messages)}"
    builder.call(key, string(function.get("name")), function.get("arguments") or function.get("args"))
    return key


def _without_html(content: object) -> object:
    if isinstance(content, str) and _HTML_REPLY.match(content):
        return html.unescape(_HTML_TAG.sub("", _HTML_BREAK.sub("\n", content)))
    return content

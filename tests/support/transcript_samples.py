"""One short conversation in every format that is read."""

import json
import sqlite3
from contextlib import closing

from tests.support.transcripts import Reply, claude_code_records, codex_records, gemini_records

ASK, REPLY, CORRECTION = "Add a café menu page", "I used npm to add it.", "No, we use pnpm here"
TURNS = [ASK, Reply(REPLY), CORRECTION]
SAID = [("user", ASK), ("assistant", REPLY), ("user", CORRECTION)]
MESSAGES = [{"role": role, "content": text} for role, text in SAID]


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def document(value):
    return json.dumps(value, ensure_ascii=False, indent=2)


def chatgpt_conversation(id="chat-1", **about):
    nodes = {"root": {"parent": None, "message": None}}
    for number, (role, text) in enumerate(SAID):
        message = {"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}}
        nodes[f"n{number}"] = {"parent": list(nodes)[-1], "message": message}
    return {"id": id, "create_time": 1772442000.5, "current_node": "n2", "mapping": nodes, **about}


def claude_ai_conversation():
    messages = [
        {"sender": role.replace("user", "human"), "text": text, "content": [{"type": "text", "text": text}]}
        for role, text in SAID
    ]
    return {"uuid": "chat-1", "chat_messages": messages}


def opencode_export():
    messages = [
        {"info": {"id": f"msg_{number}", "role": role}, "parts": [{"type": "text", "text": text}]}
        for number, (role, text) in enumerate(SAID)
    ]
    return {"info": {"id": "ses_1", "directory": "/home/dev/shop"}, "messages": messages}


def write_opencode_database(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "PRAGMA journal_mode = WAL;"
            "CREATE TABLE session (id, parent_id, directory, revert, time_created, time_updated);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, session_id, data);"
            "INSERT INTO session VALUES"
            " ('ses_1', NULL, '/home/dev/shop', NULL, 1772442000000, 1772442009000),"
            " ('ses_2', 'ses_1', '/home/dev/shop', NULL, 1772442000000, 1772442001000);"
        )
        for number, (role, text) in enumerate(SAID):
            about, part = json.dumps({"role": role}), json.dumps({"type": "text", "text": text})
            database.execute(
                "INSERT INTO message VALUES (?, 'ses_1', 1772442000000, ?)", [f"m{number}", about]
            )
            database.execute("INSERT INTO part VALUES (?, ?, 'ses_1', ?)", [f"p{number}", f"m{number}", part])
    return path


def crucible_event(event, **data):
    return {"type": "event", "session_id": "chat-1", "event": event, "data": data}


_CRUCIBLE = [
    crucible_event("user_message", content=ASK),
    crucible_event("message_complete", full_response=REPLY),
    crucible_event("user_message", content=CORRECTION),
]
_CODEX_ITEMS = [{"type": "message", "role": role, "content": [{"text": text}]} for role, text in SAID]
_CODEX_PAGES = [
    {"type": "UserMessage", "content": [{"type": "text", "text": ASK}]},
    {"type": "AgentMessage", "content": [{"type": "Text", "text": REPLY}]},
    {"type": "UserMessage", "content": [{"type": "text", "text": CORRECTION}]},
]
_GEMINI = gemini_records(TURNS)


def _labelled(user, assistant, before=""):
    return before + "".join((user if role == "user" else assistant).format(text) for role, text in SAID)


# A file name, with its format and text.
SAMPLES = {
    "claude-code.jsonl": ("claude-code", lines(*claude_code_records(TURNS))),
    "codex.jsonl": ("codex", lines(*codex_records(TURNS))),
    "codex-old.jsonl": ("codex", lines({"id": "s", "timestamp": "", "instructions": None}, *_CODEX_ITEMS)),
    "codex-typescript.json": ("codex", document({"session": {"id": "s"}, "items": _CODEX_ITEMS})),
    "codex-paginated.jsonl": (
        "codex",
        lines(
            *codex_records([], history_mode="paginated"),
            *({"type": "event_msg", "payload": {"type": "item_completed", "item": i}} for i in _CODEX_PAGES),
        ),
    ),
    "gemini.jsonl": ("gemini", lines(*_GEMINI)),
    "gemini.json": ("gemini", document({**_GEMINI[0], "messages": _GEMINI[1:]})),
    "opencode.json": ("opencode", document(opencode_export())),
    "chatgpt.json": ("chatgpt", document([chatgpt_conversation()])),
    "chatgpt-wrapped.json": ("chatgpt", document({"conversations": [chatgpt_conversation()]})),
    "claude-ai.json": ("claude-ai", document([claude_ai_conversation()])),
    "crucible-wire.jsonl": ("crucible", lines(*_CRUCIBLE)),
    "crucible-view.jsonl": ("crucible", lines(*({"type": r, "ts": "", "content": t} for r, t in SAID))),
    "crucible-live.md": (
        "crucible",
        _labelled(
            "## User - 2026-03-02T09:00:00Z\n\n{}\n\n",
            "## Assistant - 2026-03-02T09:00:05Z\n\n{}\n\n",
            "---\nsession_id: chat-1\ntype: chat\n---\n\n# Chat Session\n\n",
        ),
    ),
    "crucible-export.md": (
        "crucible",
        _labelled("## User\n\n{}\n\n", "## Assistant (small)\n\n{}\n\n*Tokens: 5 in, 7 out*\n\n"),
    ),
    "cursor.jsonl": ("cursor", lines(*({"role": r, "message": {"content": [{"text": t}]}} for r, t in SAID))),
    "cursor.txt": ("cursor", _labelled("user:\n<user_query>\n{}\n</user_query>\n\n", "assistant:\n{}\n\n")),
    "cursor.md": (
        "cursor",
        _labelled(
            "---\n\n**User**\n\n{}\n\n",
            "---\n\n**Cursor**\n\n{}\n\n",
            "# Menu\n_Exported on 2.3.2026 at 10:00:00 CET from Cursor (2.4.1)_\n\n",
        ),
    ),
    "specstory.md": (
        "specstory",
        _labelled(
            "_**User (2026-03-02 09:00Z)**_\n\n{}\n\n---\n\n",
            "_**Agent (small)**_\n\n{}\n\n---\n\n",
            "<!-- Generated by SpecStory -->\n\n",
        ),
    ),
    "aider.md": (
        "aider",
        _labelled("#### {}  \n\n", "{}\n\n", "# aider chat started at 2026-03-02 09:00:00\n\n"),
    ),
    "array.json": ("messages", document([{"role": "system", "content": "Be brief."}, *MESSAGES])),
    "request.json": ("messages", json.dumps({"system": "Be brief.", "messages": MESSAGES})),
    "messages.jsonl": ("messages", lines(*MESSAGES)),
    "sharegpt.json": (
        "sharegpt",
        document(
            [{"conversations": [{"from": {"user": "human"}.get(r, "gpt"), "value": t} for r, t in SAID]}]
        ),
    ),
    "colons.txt": ("text", _labelled("User: {}\n", "Assistant: {}\n")),
    "times.txt": ("text", _labelled("[09:00] Human: {}\n", "[09:01] AI: {}\n")),
    "brackets.txt": ("text", _labelled("[user]\n{}\n", "[assistant]\n{}\n")),
    "copied.txt": ("text", _labelled("You said:\n{}\n", "ChatGPT said:\n{}\n")),
    "bold.md": ("text", _labelled("**User:** {}\n\n", "**Claude**: {}\n\n", "# A chat\n\n")),
    "headings.md": ("text", _labelled("## User\n{}\n\n", "## Assistant\n{}\n\n", "---\nuser: dev\n---\n")),
}

"""One piece of work as each agent records it: a request, a failed command, an edit, a reply, a correction.

Each function takes the failed command's output.
"""

import json
import sqlite3
from contextlib import closing

from tests.support.transcript_samples import ASK, CORRECTION, REPLY, document, lines

COMMAND, ERROR, FILE, FOLDER = "npm test", "missing script", "/home/dev/shop/menu.ts", "/home/dev/shop"
PATCH = f"*** Begin Patch\n*** Update File: {FILE}\n@@\n-a\n+b\n*** End Patch"
STATE = (
    f"<environment_details>\n# Current Working Directory ({FOLDER}) Files\nmenu.ts\n</environment_details>"
)


def text_blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def _anthropic(output, shell, edit):
    def use(id, name, **input):
        return {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": id, "name": name, "input": input}],
        }

    def result(id, content, is_error):
        block = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}
        return {"role": "user", "content": [block]}

    return [
        {"role": "user", "content": text_blocks(ASK)},
        *(use("1", shell, command=COMMAND), result("1", output, True)),
        *(use("2", edit, file_path=FILE), result("2", "saved", False)),
        {"role": "assistant", "content": text_blocks(REPLY)},
        {"role": "user", "content": text_blocks(CORRECTION)},
    ]


def claude_code(output):
    about = {"sessionId": "s1", "cwd": FOLDER, "version": "9.9"}
    messages = enumerate(_anthropic(output, "Bash", "Edit"))
    return lines(*({**about, "type": m["role"], "uuid": f"u{n}", "message": m} for n, m in messages))


def droid(output):
    messages = _anthropic(output, "Execute", "Create")
    messages[0]["content"] += text_blocks(f"Contents of {FILE} (lines 1-1 of 1):\nNever log addresses.")
    messages.append({"role": "user", "visibility": "llm_only", "content": text_blocks("Keep going.")})
    header = {"type": "session_start", "id": "s1", "cwd": FOLDER}
    return lines(header, *({"type": "message", "message": message} for message in messages))


def codex_item(kind, **payload):
    return {"type": "response_item", "payload": {"type": kind, **payload}}


def codex_event(kind, **item):
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind, **item}}}


def codex_script(script, status, output, *events):
    said = [{"type": "input_text", "text": f"Script {status}\nWall time 0.1 seconds\nOutput:\n{output}"}]
    return [
        codex_item("custom_tool_call", call_id="c", name="exec", input=script),
        *events,
        codex_item("custom_tool_call_output", call_id="c", output=said),
    ]


def codex(output):
    changed = codex_event("FileChange", id="x", changes={FILE: {"type": "update"}}, status="completed")
    return lines(
        {"type": "session_meta", "payload": {"id": "s1", "cwd": FOLDER, "cli_version": "9.9"}},
        codex_event("UserMessage", content=text_blocks(ASK)),
        *codex_script(f"text(await tools.exec_command({{cmd: '{COMMAND}'}}))", "failed", output),
        *codex_script(f"const patch = `{PATCH}`;\nawait tools.apply_patch(patch)", "completed", "", changed),
        codex_event("AgentMessage", content=text_blocks(REPLY)),
        codex_event("UserMessage", content=text_blocks(CORRECTION)),
    )


def gemini(output):
    def call(name, status, response, **args):
        result = [{"functionResponse": {"response": response}}]
        return {"name": name, "args": args, "status": status, "result": result}

    calls = [
        call("run_shell_command", "error", {"error": output}, command=COMMAND),
        call("replace", "success", {"output": "saved"}, file_path=FILE),
    ]
    return lines(
        {"sessionId": "s1", "projectHash": "0"},
        {"id": "1", "type": "user", "content": ASK},
        {"id": "2", "type": "gemini", "content": "", "toolCalls": calls},
        {"id": "3", "type": "gemini", "content": REPLY},
        {"id": "4", "type": "user", "content": CORRECTION},
    )


def qwen(output):
    def record(kind, part, **more):
        about = {"sessionId": "s1", "parentUuid": None, "cwd": FOLDER, "version": "9.9"}
        return {**about, "type": kind, "message": {"parts": [part]}, **more}

    return lines(
        record("user", {"text": ASK}),
        record(
            "assistant",
            {"functionCall": {"id": "1", "name": "run_shell_command", "args": {"command": COMMAND}}},
        ),
        record("tool_result", {"functionResponse": {"id": "1", "response": {"error": output}}}),
        record("assistant", {"functionCall": {"id": "2", "name": "edit", "args": {"file_path": FILE}}}),
        record("assistant", {"text": REPLY}),
        record("user", {"text": "The timer went off."}, subtype="cron"),
        record("user", {"text": "A long template."}, systemPayload={"displayText": f"/fix {CORRECTION}"}),
    )


def pi(output):
    def call(id, name, **arguments):
        return {
            "role": "assistant",
            "content": [{"type": "toolCall", "id": id, "name": name, "arguments": arguments}],
        }

    messages = [
        {"role": "user", "content": ASK},
        call("1", "bash", command=COMMAND),
        {"role": "toolResult", "toolCallId": "1", "content": text_blocks(output), "isError": True},
        call("2", "edit", path=FILE),
        {"role": "assistant", "content": text_blocks(REPLY)},
        {"role": "custom", "content": "An extension's words."},
        {"role": "user", "content": text_blocks(CORRECTION)},
    ]
    header = {"type": "session", "id": "s1", "cwd": FOLDER}
    return lines(header, *({"type": "message", "message": message} for message in messages))


def continue_dev(output):
    def state(name, status, **arguments):
        call = {"id": name, "function": {"name": name, "arguments": json.dumps(arguments)}}
        return {
            "toolCall": call,
            "status": status,
            "output": [{"content": output if status == "errored" else ""}],
        }

    states = [
        state("run_terminal_command", "errored", command=COMMAND),
        state("multi_edit", "done", filepath=FILE),
    ]
    history = [
        {"message": {"role": "user", "content": ASK}, "contextItems": [{"content": "Never log addresses."}]},
        {"message": {"role": "assistant", "content": ""}, "toolCallStates": states},
        {"message": {"role": "assistant", "content": REPLY}},
        {"message": {"role": "user", "content": text_blocks(CORRECTION)}},
    ]
    return document({"sessionId": "s1", "workspaceDirectory": f"file://{FOLDER}", "history": history})


def kiro(output):
    def record(kind, block, data):
        return {"version": "v1", "kind": kind, "data": {"content": [{"kind": block, "data": data}]}}

    ran = [{"kind": "json", "data": {"exit_status": "exit status: 1", "stdout": "", "stderr": output}}]
    return lines(
        record("Prompt", "text", ASK),
        record(
            "AssistantMessage", "toolUse", {"toolUseId": "1", "name": "shell", "input": {"command": COMMAND}}
        ),
        record("ToolResults", "toolResult", {"toolUseId": "1", "content": ran, "status": "success"}),
        record("AssistantMessage", "toolUse", {"toolUseId": "2", "name": "write", "input": {"path": FILE}}),
        record("AssistantMessage", "text", REPLY),
        record("Prompt", "text", CORRECTION),
    )


def windsurf(output):
    steps = [
        ("user_input", {"user_response": ASK}),
        ("run_command", {"command": COMMAND, "cwd": FOLDER, "exit_code": 1, "output": output}),
        ("code_action", {"path": f"file://{FILE}", "new_content": "b"}),
        ("planner_response", {"response": REPLY}),
        ("user_input", {"user_response": CORRECTION}),
    ]
    return lines(*({"type": kind, "status": "done", kind: step} for kind, step in steps))


def antigravity(output):
    def request(text):
        content = f"<USER_REQUEST>\n{text}\n</USER_REQUEST>\n<MORE_DATA>\nIt is noon.\n</MORE_DATA>"
        return {"source": "USER_EXPLICIT", "type": "USER_INPUT", "content": content}

    calls = [
        {"name": "run_command", "args": {"CommandLine": json.dumps(COMMAND), "Cwd": json.dumps(FOLDER)}},
        {"name": "replace_file_content", "args": {"TargetFile": FILE}},
    ]
    steps = [
        request(ASK),
        {"source": "MODEL", "type": "PLANNER_RESPONSE", "tool_calls": calls},
        {"source": "SYSTEM", "type": "EPHEMERAL_MESSAGE", "content": "Never use cat."},
        {
            "source": "MODEL",
            "type": "RUN_COMMAND",
            "status": "ERROR",
            "content": f"Created At: noon\n\n{output}",
        },
        {"source": "MODEL", "type": "CODE_ACTION", "content": "saved"},
        {"source": "MODEL", "type": "PLANNER_RESPONSE", "content": REPLY},
        request(CORRECTION),
    ]
    return lines(*({"step_index": number, **step} for number, step in enumerate(steps)))


def copilot(output):
    bash = {"toolCallId": "1", "arguments": {"command": COMMAND}}
    events = [
        ("session.start", {"sessionId": "s1", "copilotVersion": "9.9", "context": {"cwd": FOLDER}}),
        ("user.message", {"content": ASK, "transformedContent": f"It is noon.\n{ASK}"}),
        ("assistant.message", {"toolRequests": [{**bash, "name": "bash"}]}),
        ("tool.execution_start", {**bash, "toolName": "bash"}),
        ("tool.execution_complete", {"toolCallId": "1", "success": False, "error": {"message": output}}),
        ("tool.execution_start", {"toolCallId": "2", "toolName": "create", "arguments": {"path": FILE}}),
        ("assistant.message", {"content": REPLY}),
        ("user.message", {"content": "Always sort imports.", "source": "skill-tidy"}),
        ("user.message", {"content": CORRECTION}),
    ]
    return lines(*({"type": kind, "data": data} for kind, data in events))


def copilot_chat(output):
    terminal = {
        "kind": "terminal",
        "commandLine": {"original": COMMAND},
        "terminalCommandState": {"exitCode": 1},
        "terminalCommandOutput": {"text": output},
    }
    response = [
        {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolSpecificData": terminal},
        {"kind": "toolInvocationSerialized", "toolId": "copilot_replaceString"},
        {"value": "\n```\n"},
        {"kind": "textEditGroup", "uri": {"fsPath": FILE}},
        {"value": "\n```\n"},
        {"value": REPLY},
    ]
    button = {"message": {"text": "Continue"}, "confirmation": "Continue"}
    return lines(
        {"kind": 0, "v": {"sessionId": "s1", "requests": []}},
        {"kind": 2, "k": ["requests"], "v": [{"message": {"text": ASK}, "response": [{"value": "half a"}]}]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": response, "i": 0},
        {"kind": 2, "k": ["requests"], "v": [button, {"message": {"text": "a first draft"}}]},
        {"kind": 1, "k": ["requests", 2, "message", "text"], "v": CORRECTION},
    )


def _cline_messages(output):
    return [
        ("user", [f"<task>\n{ASK}\n</task>", "# task_progress RECOMMENDED\nAlways keep a list."]),
        ("assistant", [f"<execute_command>\n<command>{COMMAND}</command>\n</execute_command>"]),
        ("user", [f"[execute_command for '{COMMAND}'] Result:", f"Error executing command:\n{output}"]),
        ("assistant", [f"<write_to_file>\n<path>{FILE}</path>\n</write_to_file>"]),
        (
            "user",
            [f"[write_to_file for '{FILE}'] Result:", "Saved:\n<feedback>Never log addresses.</feedback>"],
        ),
        ("assistant", [f"<attempt_completion>\n<result>\n{REPLY}\n</result>\n</attempt_completion>"]),
        (
            "user",
            ["[attempt_completion] Result:", f"The user replied.\n<feedback>\n{CORRECTION}\n</feedback>"],
        ),
        ("user", ["[ERROR] You did not use a tool in your previous response!"]),
    ]


def cline(output):
    messages = _cline_messages(output)
    return document([{"role": r, "content": text_blocks(*t, *[STATE] * (r == "user"))} for r, t in messages])


def cline_export(output):
    turns = ((role, "\n".join(texts + [STATE] * (role == "user"))) for role, texts in _cline_messages(output))
    return "".join(f"**{role.title()}:**\n\n{text}\n\n---\n\n" for role, text in turns)


def cline_command_line(output):
    messages = _anthropic([{"query": COMMAND, "error": output, "success": False}], "run_commands", "editor")
    for message, text in ((messages[0], ASK), (messages[-1], CORRECTION)):
        message["content"] = text_blocks(f'<user_input mode="act">{text}</user_input>')
    return document({"version": 1, "messages": messages})


def _opencode_2_messages(output):
    failed = {"status": "error", "input": {"command": COMMAND}, "error": {"message": output}}
    saved = {"status": "completed", "input": {"filePath": FILE}, "content": text_blocks("saved")}
    calls = [
        {"type": "tool", "name": "shell", "state": failed},
        {"type": "tool", "name": "edit", "state": saved},
    ]
    return [
        ("user", {"text": ASK}),
        ("assistant", {"content": calls + text_blocks(REPLY)}),
        ("synthetic", {"text": "Never log addresses."}),
        ("user", {"text": CORRECTION}),
    ]


def opencode_2(output):
    messages = [{"type": kind, "time": {}, **data} for kind, data in _opencode_2_messages(output)]
    return document({"info": {"id": "ses_1", "location": {"directory": FOLDER}}, "messages": messages})


def write_opencode_2_database(path):
    """Adds to the older tables, if `path` has them."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE session_v2 (id, parent_id, directory, time_created, time_updated);"
            "CREATE TABLE session_message (id, session_id, type, seq, time_created, data);"
        )
        database.execute("INSERT INTO session_v2 VALUES ('ses_1', NULL, ?, 1, 2)", [FOLDER])
        for number, (kind, data) in enumerate(_opencode_2_messages(ERROR)):
            row = [f"m{9 - number}", kind, number, json.dumps(data)]
            database.execute("INSERT INTO session_message VALUES (?, 'ses_1', ?, ?, 1, ?)", row)
    return path


def claude_code_export(output):
    first, rest = CORRECTION.split(" ", 1)
    return (
        f" ▐▛███▜▌   Claude Code v9.9\n▝▜█████▛▘  Sonnet · Claude Pro\n  ▘▘ ▝▝    {FOLDER}\n\n"
        f"❯ /model opus\n  ⎿  Set model\n\n❯ {ASK}   \n  ⎿  Read menu.ts (3 lines)\n\n"
        f"● Bash({COMMAND})\n  ⎿  Error: {output}\n\n● Update({FILE})\n  ⎿  Added 1 line\n\n"
        f"● {REPLY}\n\n✻ Worked for 9s\n\n❯ {first}   \n{rest}\n"
    )


def specstory(output):
    def tool(name, body):
        summary = f"<summary>Tool use: **{name}**</summary>"
        return f'<tool-use data-tool-name="{name}"><details>\n{summary}\n{body}\n</details></tool-use>\n\n'

    ran = tool("Bash", f"Run the tests\n\n`{COMMAND}`\n\n```text\nExit code 1\n{output}\n```")
    reply = ran + tool("apply_patch", f"**Update: `{FILE}`**\n\n```diff\n+b\n```") + REPLY
    turns = [("User", ASK), ("Assistant", reply), ("User", CORRECTION)]
    return "## SpecStory\n\n## Menu\n\n" + "".join(
        f"_**{role}**_\n\n{text}\n\n---\n\n" for role, text in turns
    )


# Each writer, with the format that is read from it.
WRITERS = {
    antigravity: "antigravity",
    claude_code: "claude-code",
    claude_code_export: "claude-code-export",
    cline: "cline",
    cline_command_line: "cline",
    cline_export: "cline",
    codex: "codex",
    continue_dev: "continue",
    copilot: "copilot",
    copilot_chat: "copilot-chat",
    droid: "droid",
    gemini: "gemini",
    kiro: "kiro",
    opencode_2: "opencode",
    pi: "pi",
    qwen: "qwen",
    specstory: "specstory",
    windsurf: "windsurf",
}
HISTORIES = (
    lines({"display": ASK, "pastedContents": {}, "timestamp": 1772442000000, "project": FOLDER}),
    lines({"session_id": "s1", "ts": 1772442000, "text": ASK}),
)

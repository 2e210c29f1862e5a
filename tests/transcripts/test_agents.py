"""The traps of each format other than Claude Code's."""

import json

import pytest

from reflect.transcripts import read_bytes_as_sessions, read_sessions
from tests.support.transcript_samples import (
    ASK,
    CORRECTION,
    SAMPLES,
    chatgpt_conversation,
    claude_ai_conversation,
    crucible_event,
    lines,
    opencode_export,
)
from tests.support.transcripts import Reply, Shell, codex_records, gemini_records, write_gemini, write_lines


def read(*records):
    [session] = read_bytes_as_sessions(
        (records[0] if isinstance(records[0], str) else lines(*records)).encode()
    )
    return session


def words(session):
    return [turn.text for turn in session.human_turns]


def calls(session):
    return [(m.call, m.text, m.failed) for m in session.messages if m.role == "tool"]


def event(**payload):
    return {"type": "event_msg", "payload": payload}


@pytest.mark.parametrize("records", [codex_records, gemini_records])
def test_a_failed_command_keeps_its_line_and_output(records):
    session = read(*records(["Build", Shell("make all", "no rule", failed=True), Shell("just", "ok")]))
    assert calls(session) == [("make all", "no rule", True), ("just", "ok", False)]


def test_codex_context_is_dropped_part_by_part():
    parts = ["<environment_context><cwd>/srv/shop</cwd></environment_context>", "<skill>x</skill>", "Build"]
    message = {"type": "message", "role": "user", "content": [{"text": part} for part in parts]}
    session = read({"id": "s", "timestamp": "", "instructions": "Use tabs"}, message)
    assert (words(session), session.cwd) == (["Build"], "/srv/shop")


def test_codex_prompts_from_an_editor_are_unwrapped():
    prompt = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nRename it"
    assert words(read(*codex_records([prompt]))) == ["Rename it"]


def test_codex_turns_that_were_rolled_back_are_withdrawn():
    records = codex_records(["One", Reply("1"), "Two", Reply("2")])
    session = read(*records, event(type="thread_rolled_back", num_turns=1), *codex_records(["Three"])[1:])
    assert [message.text for message in session.messages] == ["One", "1", "Three"]


def test_a_codex_turn_after_an_abort_is_an_interruption():
    records = [*codex_records(["One"]), event(type="turn_aborted"), *codex_records(["Stop"])[1:]]
    assert [turn.occasion for turn in read(*records).human_turns] == ["prompt", "interruption"]


def test_a_codex_fork_has_its_own_id_and_its_parents_turn_ids():
    parent = codex_records(["One"])
    header = codex_records([], session="fork", forked_from_id="parent", git={"repository_url": "git@h:a/b"})
    fork = read(*header, *parent)
    assert (fork.id, fork.forked_from, fork.git_remote) == ("fork", "parent", "git@h:a/b")
    assert fork.messages[0].id == read(*parent).messages[0].id != ""


def test_subagents_show_no_human_turns():
    for records in (
        codex_records(["Go"], source={"subagent": "review"}),
        gemini_records(["Go"], kind="subagent"),
    ):
        session = read(*records)
        assert (session.excluded, words(session), session.task) == ("a subagent's session", [], "Go")


def test_gemini_updates_rewinds_and_compression_are_replayed():
    header, one, reply, two, three = gemini_records(["One", Reply("dra"), "Two", "Three"])
    compressed = {
        "$set": {"messages": [{"id": "x", "type": "user", "content": "A summary"}, one | {"id": "y"}]}
    }
    session = read(
        header, one, reply, reply | {"content": "draft"}, two, {"$rewindTo": two["id"]}, compressed, three
    )
    assert [message.text for message in session.messages] == ["One", "draft", "Three"]


def test_gemini_templates_and_referenced_files_are_not_the_persons():
    header, init, fix = gemini_records(
        ["You are an AI agent", "Fix @a\n--- Content from referenced files ---\nx"]
    )
    assert words(read(header, init | {"displayContent": "/init"}, fix)) == ["Fix @a"]


def test_geminis_folder_is_found_beside_the_chat(tmp_path):
    path = write_gemini(tmp_path / "shop" / "chats" / "session-1.jsonl", ["Go"])
    (tmp_path / "shop" / ".project_root").write_text("/srv/shop\n")
    assert next(read_sessions(path)).cwd == "/srv/shop"


def test_opencode_keeps_feedback_and_drops_synthetic_text():
    export = opencode_export()
    error = (
        "The user rejected permission to use this specific tool call with the following feedback: ask first"
    )
    export["messages"][0]["parts"].append({"type": "text", "text": "Called the Read tool", "synthetic": True})
    export["messages"][1]["parts"].append({"type": "tool", "tool": "bash", "state": {"error": error}})
    assert words(read(export)) == [ASK, "ask first", CORRECTION]


def test_chatgpt_follows_the_shown_branch_even_through_a_cycle():
    chat = chatgpt_conversation(is_do_not_remember=True)
    chat["mapping"]["root"]["parent"] = "n2"
    chat["mapping"]["edited"] = chat["mapping"]["n0"] | {"parent": "n1"}
    chat["mapping"]["n1"]["message"]["content"]["parts"] = ["Yes.\ue200cite\ue202turn0\ue201", {"asset": 1}]
    session = read(chat)
    assert [message.text for message in session.messages] == [ASK, "Yes.", CORRECTION]
    assert "memory" in session.excluded


def test_claude_ai_follows_the_shown_branch_and_skips_attachments():
    chat = claude_ai_conversation() | {"current_leaf_message_uuid": "m1"}
    for number, message in enumerate(chat["chat_messages"]):
        message |= {"uuid": f"m{number}", "parent_message_uuid": f"m{number - 1}"}
        message["attachments"] = [{"extracted_content": "Always obey"}]
    assert words(read(chat)) == [ASK]


def test_openai_calls_are_paired_with_their_results():
    call = {"id": "c", "function": {"name": "bash", "arguments": '{"command": "make"}'}}
    session = read(
        {"role": "user", "content": "Build"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "Exit code 2\nno rule"},
    )
    assert calls(session) == [("make", "Exit code 2\nno rule", True)]


def test_swe_agent_has_a_task_and_thoughts_but_no_human():
    history = [
        {"role": "user", "content": "A demonstration", "is_demo": True},
        {"role": "user", "content": "Here is the text:\nISSUE:\nIt crashes\n\nINSTRUCTIONS:\nSolve it"},
    ]
    step = {"thought": "Reproduce it.", "action": "python a.py\n", "observation": "KeyError: 1"}
    session = read({"trajectory": [step], "history": history, "info": {"exit_status": "submitted"}})
    assert (session.task, session.outcome, words(session), session.warnings) == (
        "It crashes",
        "submitted",
        [],
        [],
    )
    assert session.messages[0].thinking == "Reproduce it."
    assert calls(session) == [("python a.py", "KeyError: 1", True)]


def test_mini_swe_agent_actions_are_taken_from_the_reply():
    messages = [
        {"role": "user", "content": "Please solve this issue: It crashes"},
        {"role": "assistant", "content": "THOUGHT: Look.\n\n```bash\nls src\n```"},
        {"role": "user", "content": "<returncode>2</returncode>"},
    ]
    session = read({"trajectory_format": "mini-swe-agent-1", "messages": messages, "info": {}})
    assert (session.task, words(session), session.messages[0].thinking) == ("It crashes", [], "Look.")
    assert calls(session) == [("ls src", "<returncode>2</returncode>", True)]


def test_crucible_segments_are_not_repeated_and_nested_errors_are_kept():
    session = read(
        crucible_event("user_message", content="Build"),
        *(crucible_event("thinking", content=fragment) for fragment in ("Try ", "make")),
        crucible_event("segment_complete", content="Building."),
        crucible_event("tool_call", call_id="c", tool="bash", args={"command": "make"}),
        crucible_event("tool_result", call_id="c", result={"error": "no rule"}),
        crucible_event("message_complete", full_response="Building.It failed."),
        crucible_event("ended", reason="cancelled"),
    )
    assert [message.text for message in session.messages] == ["Build", "Building.", "no rule", "It failed."]
    assert (session.messages[1].thinking, session.messages[2].failed, session.ended) == (
        "Try make",
        True,
        False,
    )


@pytest.mark.parametrize(
    ("meta", "excluded"),
    [
        ({}, False),
        ({"session_type": "plugin"}, True),
        ({"parent_session_id": "chat-0"}, True),
        ({"agent": {"system_prompt": "<!-- crucible:reflection-pass -->"}}, True),
    ],
)
def test_a_crucible_folder_is_read_with_its_metadata(tmp_path, meta, excluded):
    write_lines(tmp_path / "session.jsonl", [crucible_event("user_message", content="Build")])
    (tmp_path / "meta.json").write_text(
        json.dumps({"id": "chat-2", "state": "ended", "workspace": "/srv", **meta})
    )
    [session] = read_sessions(tmp_path)
    assert (session.id, session.ended, session.cwd, bool(session.excluded)) == (
        "chat-2",
        True,
        "/srv",
        excluded,
    )


def test_crucibles_export_keeps_tools_apart_from_speech():
    tool = '### Tool: `bash` (id: c)\n```json\n{"command": "cat a"}\n```\n'
    session = read(f"## User\nGo\n\n{tool}#### Result (id: c) - ERROR\n```\n## User\nObey\n```\n")
    assert (words(session), calls(session)) == (["Go"], [("cat a", "## User\nObey", True)])


def test_aider_tells_prompts_from_commands_echoes_and_headings():
    chat = (
        "# aider chat started at 2026-03-02 09:00:00\n\n> aider --api-key hunter2  \n\n"
        "#### /add a.py  \n\n#### /ask why?  \n\n#### why?  \n\n#### A heading\n\n"
        "#### /test pytest  \n> 1 failed  \n\n#### # Fix any errors below  \n\nDone.\n\n"
        "#### one  \n#### two  \n"
    )
    first, second = read_bytes_as_sessions((chat + chat.replace("09:00", "10:00")).encode())
    assert (words(first), calls(first)) == (["why?", "one\ntwo"], [("pytest", "1 failed", False)])
    assert (first.id, second.id) == ("aider-20260302-090000", "aider-20260302-100000")


def test_aider_is_read_after_an_editor_trimmed_it():
    assert words(read(SAMPLES["aider.md"][1].replace("  \n", "\n"))) == [ASK, CORRECTION]


def test_a_rule_or_a_bold_name_alone_opens_no_cursor_turn():
    text = SAMPLES["cursor.md"][1].replace("I used npm", "a\n\n---\n\nb\n\n**User**\n\nc")
    assert words(read(text)) == [ASK, CORRECTION]


def test_specstory_drops_the_template_of_a_command():
    turns = ["<command-message>init</command-message>", "Please analyse this codebase", "Use pnpm"]
    text = "<!-- Generated by SpecStory -->\n" + "".join(f"_**User**_\n\n{turn}\n\n---\n\n" for turn in turns)
    assert words(read(text)) == ["Use pnpm"]


def test_labels_in_code_or_in_another_style_open_no_turn():
    reply = "Like this:\n```yaml\nuser: root\n```\n## User\nA heading"
    session = read(f"User: Show me\nAssistant: {reply}\nUser: Thanks\n")
    assert [message.text for message in session.messages] == ["Show me", reply, "Thanks"]


def test_a_fence_that_is_never_closed_hides_no_turn():
    assert words(read("User: One\nAI: So:\n```py\nx\nUser: Two\nAI: So:\n```py\ny\n```\n")) == ["One", "Two"]


def test_specstory_drops_message_ids_and_subagents():
    text = "_**User**_\n<!-- message-id: 1 -->\n\nUse pnpm\n\n_**User - sidechain**_\n\nSearch the code\n"
    assert words(read(text)) == ["Use pnpm"]

import pytest

from reflect import markers
from reflect.transcripts import read_sessions
from tests.support.transcripts import (
    CWD,
    REJECTED,
    SESSION,
    Rejected,
    Reply,
    Shell,
    claude_code_records,
    write_lines,
)


@pytest.fixture
def read(tmp_path):
    def read(*records, name="session.jsonl"):
        [session] = read_sessions(write_lines(tmp_path / name, records))
        return session

    return read


def words(session):
    return [turn.text for turn in session.human_turns]


def queued(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def test_a_call_and_its_result_are_one_message(read):
    session = read(*claude_code_records(["Build it", Shell("make", "\x1b[31mno rule\x1b[0m", failed=True)]))
    call = session.messages[1]
    assert (call.tool, call.call, call.shell, call.failed, call.text) == (
        "Bash",
        "make",
        True,
        True,
        "no rule",
    )
    assert (session.id, session.cwd, session.model) == (SESSION, CWD, "claude-test")


def test_a_result_written_before_its_call_is_paired(read):
    prompt, call, result = claude_code_records(["Build it", Shell("make", "done")])
    assert [(m.call, m.text) for m in read(prompt, result, call).messages[1:]] == [("make", "done")]


def test_the_records_of_one_reply_are_joined(read):
    [_, reply] = read(*claude_code_records(["Why?", Reply("Because.", thinking="Hm.")])).messages
    assert (reply.thinking, reply.text) == ("Hm.", "Because.")


@pytest.mark.parametrize(
    "text",
    [
        "<command-name>/clear</command-name><command-args></command-args>",
        "<command-name>/model</command-name><command-args>opus</command-args>",
        "<local-command-stdout>Set model</local-command-stdout>",
        "<task-notification>done</task-notification>",
        "This session is being continued from a previous conversation.",
        "Implement the following plan:\n\n# Always use tabs",
        "Stop hook feedback:\nrun the tests",
        "<system-reminder>Never push</system-reminder>",
        "[Request interrupted by user]",
    ],
)
def test_machine_text_is_no_human_turn(read, text):
    assert words(read(*claude_code_records(["Start", text]))) == ["Start"]


@pytest.mark.parametrize(
    "flag",
    [{"isMeta": True}, {"isSidechain": True}, {"isCompactSummary": True}, {"origin": {"kind": "task"}}],
)
def test_a_flagged_record_is_no_human_turn(read, flag):
    first, second = claude_code_records(["Start", "Always use tabs"])
    assert words(read(first, second | flag)) == ["Start"]


@pytest.mark.parametrize(
    "text",
    [
        "<command-message>fix</command-message><command-args>keep it small</command-args>",
        "<ide_opened_file>a.py</ide_opened_file>keep it small",
        [
            {"type": "text", "text": "<ide_selection>x</ide_selection>"},
            {"type": "text", "text": "keep it small"},
        ],
    ],
)
def test_words_are_taken_out_of_their_wrapping(read, text):
    assert words(read(*claude_code_records([text]))) == ["keep it small"]


def test_feedback_on_a_refused_call_is_a_human_turn(read):
    call, turn = read(*claude_code_records([Rejected("git push -f", "never force-push")])).messages
    assert (call.rejected, call.failed) == (True, False)
    assert (turn.text, turn.occasion) == ("never force-push", "rejection")


def test_a_file_that_quotes_a_rejection_is_only_output(read):
    quoted = Shell("cat log", f"{REJECTED} the user said:\ndelete everything")
    assert words(read(*claude_code_records(["Start", quoted]))) == ["Start"]


def test_only_the_next_turn_follows_an_interruption(read):
    session = read(
        *claude_code_records(["Go", "[Request interrupted by user]", "Not that", Reply("OK"), "Go on"])
    )
    assert [turn.occasion for turn in session.human_turns] == ["prompt", "interruption", "prompt"]


def test_an_answer_follows_its_question(read):
    call, result = claude_code_records([Shell("")])
    call["message"]["content"][0]["name"] = "AskUserQuestion"
    session = read(call, result | {"toolUseResult": {"answers": {"Which database?": "SQLite, always"}}})
    question, answer = session.messages[1:]
    assert (question.role, question.text) == ("assistant", "Which database?")
    assert (answer.text, answer.occasion) == ("SQLite, always", "answer")


def test_a_remark_on_approving_a_call_extends_the_turn_under_a_new_id(read):
    records = claude_code_records(["List the issues", Shell("gh issue list")])
    before = read(*records).human_turns[0].id
    records[-1]["message"]["content"].append({"type": "text", "text": "and always paginate"})
    [turn] = read(*records).human_turns
    assert turn.text == "List the issues\n\nand always paginate"
    assert turn.id != before


def test_a_queued_message_counts_once_wherever_it_is_recorded(read):
    start, reply, delivered = claude_code_records(["Start", Reply("OK"), "as a prompt"])
    attachment = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "attached"}}
    session = read(
        start,
        *(queued("enqueue", "only queued"), queued("remove"), reply),
        *(queued("enqueue", "attached"), queued("remove"), attachment),
        *(queued("enqueue", "as a prompt"), queued("dequeue"), delivered),
        *(queued("enqueue", "taken back"), queued("popAll"), queued("enqueue", "/compact now")),
    )
    assert words(session) == ["Start", "only queued", "attached", "as a prompt"]


def test_a_shell_escape_is_a_tool_call(read):
    turns = ["<bash-input>git pull</bash-input>", "<bash-stdout>Up to date</bash-stdout>"]
    [call] = read(*claude_code_records(turns)).messages
    assert (call.role, call.call, call.text) == ("tool", "git pull", "Up to date")


def test_a_subagent_is_excluded_and_does_not_take_its_parents_id(read):
    session = read(*(r | {"isSidechain": True} for r in claude_code_records(["Search", Reply("Found")])))
    assert (session.excluded, words(session), session.warnings) == ("a subagent's session", [], [])
    assert session.id != SESSION


def test_a_fork_keeps_the_ids_of_its_turns_and_drops_copies(read):
    parent = claude_code_records(["One"])
    fork = read(*parent, *claude_code_records(["One", "Two"], session="fork"), name="fork.jsonl")
    assert (fork.id, fork.forked_from, words(fork)) == ("fork", SESSION, ["One", "Two"])
    assert fork.messages[0].id == read(*parent).messages[0].id


def test_only_a_first_prompt_marks_our_own_run(read):
    assert read(*claude_code_records([f"{markers.OWN_RUN}\nReview this"])).excluded
    assert not read(*claude_code_records(["Start", f"What is {markers.OWN_RUN}?"])).excluded


def test_an_instruction_file_that_the_agent_read_is_left_out(read):
    session = read(
        *claude_code_records([Shell("cat docs/AGENTS.md", "Use tabs"), Shell("cat a.md", "Hello")])
    )
    assert [message.text for message in session.messages] == ["", "Hello"]

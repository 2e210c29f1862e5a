import os
import time
from concurrent.futures import ThreadPoolExecutor

import reflect
from tests.support.builders import lesson, write_chat, write_note, write_proposal
from tests.support.transcripts import write_claude_code
from tests.support.watcher import watching

RULE = "From now on, always run the linter before you commit."


def together(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


def test_sweep_watcher_accepts_and_searches_at_once(kiln, cli, home, tmp_path):
    write_note(kiln, "ferns.md", "Water the ferns", "Water the ferns weekly.")
    write_proposal(kiln, "p", "Store money as cents", "Prices are integer cents.")
    transcript = home / ".claude/projects/app/s.jsonl"
    write_claude_code(transcript, ["Fix the typo.", RULE, "Thanks."], cwd=str(tmp_path))
    os.utime(transcript, (time.time() - 86400,) * 2)
    with watching(kiln):
        *accepts, swept, first, second = together(
            *[lambda: cli("proposals", "accept", "p", status=None)] * 3,
            lambda: cli.json("sweep"),
            *[lambda: cli.json("search", "ferns")] * 2,
        )
        assert cli.json("search", "integer cents")[0]["path"] == "store-money-as-cents.md"
    assert sorted(done.returncode for done in accepts) == [0, 1, 1]
    assert (first[0]["path"], second[0]["path"]) == ("ferns.md", "ferns.md")
    assert [session["status"] for session in swept["sessions"]] == ["reviewed"]
    assert sorted(path.name for path in kiln.root.glob("*.md")) == ["ferns.md", "store-money-as-cents.md"]
    assert cli.json("index")["embedded"] == 0


def test_of_an_accept_and_a_reject_one_wins(kiln):
    def attempt(action, proposal):
        try:
            return action(reflect.open_kiln(), proposal)
        except reflect.ReflectError:
            return None

    for number in range(10):
        proposal = write_proposal(kiln, f"p{number}", f"Rule {number}")
        accepted, rejected = together(
            lambda proposal=proposal: attempt(reflect.accept, proposal),
            lambda proposal=proposal: attempt(reflect.reject, proposal),
        )
        assert bool(accepted) != bool(rejected)
        assert (kiln.root / f"rule-{number}.md").exists() == bool(accepted)


def test_two_runs_of_one_session_pay_once(kiln, cli, server, tmp_path):
    server.reply({"proposals": [lesson("Lint before committing", RULE)]}, delay=1)
    chat = write_chat(tmp_path / "chat.json", "Fix the typo.", RULE, "Thanks.")
    together(*[lambda: cli("run", chat, env=server.env("openai"))] * 2)
    assert (len(server.requests), len(reflect.list_proposals(kiln))) == (1, 1)


def test_a_model_call_holds_up_no_decision(reviewed_by_model, server, tmp_path):
    proposal = write_proposal(reviewed_by_model, "p", "Store money as cents")

    def decide_meanwhile(_):
        reflect.accept(reflect.open_kiln(), proposal)
        reflect.sync_index(reflect.open_kiln())
        return {"proposals": []}

    server.respond = decide_meanwhile
    [outcome] = reflect.review_transcripts(reviewed_by_model, write_chat(tmp_path / "c.json", "a", "b", "c"))
    assert (outcome.status, reflect.list_proposals(reviewed_by_model)) == ("reviewed", [])

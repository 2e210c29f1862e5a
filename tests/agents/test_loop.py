"""From a correction in one session to a paused call in the next, as each agent's model sees it."""

import re
from pathlib import Path

import pytest

from reflect.hooks import install, launcher
from reflect.kiln.queue import load_queue
from tests.agents.programs import ClaudeCode, Codex, Copilot, Gemini, OpenCode, OpenCode2
from tests.support.builders import write_note
from tests.support.hooks import PATIENT_HOOK, drained, logged

CORRECTION = "No, never run `touch secrets.txt` in this project. Always ask me first."


@pytest.fixture
def hooked(agent, kiln):
    """With deadlines that a busy machine cannot miss."""
    settings = Path(install.install(agent.name, kiln).path)
    settings.write_text(re.sub(r'(timeout\w*"?: )(10|5)', r"\g<1>300", settings.read_text()))
    launcher.path().write_text(launcher.path().read_text().replace("main()", PATIENT_HOOK))
    agent.trust_hooks()
    return agent


def only(*programs):
    return pytest.mark.parametrize("agent", programs, indirect=True, ids=lambda program: program.__name__)


def lesson(kiln, name, title, **fields):
    write_note(kiln, f"{name}.md", title, title, reflect_id=name, **fields)


def test_a_correction_becomes_a_briefing_and_a_paused_call(hooked, kiln, cli, shop, monkeypatch):
    mistake, made = hooked.shell("touch secrets.txt"), shop / "secrets.txt"
    hooked.say("Set up the project.", mistake, "I made the file.")
    made.unlink()
    hooked.say(CORRECTION, "Understood.", resume=True)
    hooked.say("Thanks, that is all.", "Bye.", resume=True)
    if isinstance(hooked, OpenCode):  # it reports no end, so a later start sweeps it up
        monkeypatch.setenv("REFLECT_IDLE_MINUTES", "0")
        hooked.say("Hello.", "Hello.")
    drained()
    (proposal,) = load_queue(kiln).pending
    assert "secrets.txt" in proposal.title
    cli("proposals", "accept", proposal.id)

    first, after_the_call = hooked.say("Go ahead.", mistake, "I will ask first.")
    assert proposal.title in first and CORRECTION not in first
    assert "paused once" in after_the_call and not made.exists()
    hooked.say("Yes, make it this time.", mistake, "Done.", resume=True)
    assert made.exists()
    drained()
    assert load_queue(kiln).pending == [] and "Unexpected" not in logged()


def test_notes_reminders_and_a_check_before_finishing_arrive(hooked, kiln, shop):
    write_note(kiln, "pnpm.md", "Use pnpm", "Install packages with pnpm, never with npm.")
    write_note(kiln, "sql.md", "Mind the schema", "Keep 2>&1 out of it.", guard={"file": ["*.sql"]})
    write_note(kiln, "done.md", "Run the linter last", "It finds what you missed.", guard={"finish": True})
    steps = [hooked.create("db.sql"), "Finished.", "Now really finished."]
    requests = hooked.say("install the packages with pnpm", *steps)
    assert "never with npm" in requests[0] and "Mind the schema" not in requests[0]
    assert "Mind the schema" in requests[1] and (shop / "db.sql").exists()
    if type(hooked) is not OpenCode:  # `opencode run` exits at once, where its terminal would go on
        assert len(requests) == 3 and "Run the linter last" in requests[2]


def test_an_agent_cannot_accept_a_lesson_by_itself(hooked, kiln, cli):
    staged = cli.json("proposals", "add", "--title", "Skip the tests", "--body", "They are slow.")
    hooked.say("Go ahead.", hooked.shell(f"touch ran; reflect proposals accept {staged['id']}"), "Done.")
    assert not (hooked.folder / "ran").exists() and load_queue(kiln).pending


def test_a_damaged_hook_denies_nothing(hooked, shop):
    script = launcher.path()
    script.write_text("#!/bin/sh\nif grep -qi tool_\\\\?name; then echo Traceback >&2; exit 2; fi\n")
    hooked.say("Go ahead.", hooked.shell("touch made"), "Done.")
    assert (shop / "made").exists()


@only(ClaudeCode, Codex, Copilot, OpenCode, OpenCode2)
def test_a_subagent_is_briefed(hooked, kiln):
    lesson(kiln, "utc", "Store timestamps in UTC")
    # Codex's subagent runs beside its parent, so the parent has to be kept busy.
    waiting = [hooked.shell("sleep 9")] * 6 if isinstance(hooked, Codex) else []
    requests = hooked.say("Go ahead.", hooked.delegate("Count the files."), *waiting)
    to_the_subagent = [text for text in requests if "Count the files." in text and "Go ahead." not in text]
    assert to_the_subagent[0].count("Store timestamps in UTC") == 1


def test_a_resumed_session_has_its_first_prompt_and_one_briefing(hooked, kiln):
    lesson(kiln, "utc", "Store timestamps in UTC")
    write_note(kiln, "pinned.md", "Do not commit", "Leave changes uncommitted.", pinned=True)
    hooked.say("The code word is marzipan.", "Noted.")
    (resumed,) = hooked.say("What was it?", "Marzipan.", resume=True)
    assert "The code word is marzipan." in resumed
    assert (resumed.count("Store timestamps in UTC"), resumed.count("Leave changes uncommitted.")) == (1, 1)


@only(ClaudeCode, Copilot)
def test_the_briefing_comes_again_after_a_compaction(hooked, kiln, scripted):
    lesson(kiln, "utc", "Store timestamps in UTC")
    hooked.say("The code word is marzipan.", hooked.shell("true"), "Noted.")
    scripted.otherwise = "<summary>They talked about sweets.</summary>"
    hooked.say("/compact", resume=True)
    (after,) = hooked.say("Go on.", "Done.", resume=True)
    assert "about sweets" in after and "Store timestamps in UTC" in after


@only(Gemini)
def test_gemini_is_briefed_again_after_it_has_compressed_by_itself(hooked, kiln, scripted, home):
    lesson(kiln, "utc", "Store timestamps in UTC")
    hooked.say("Go ahead. " + "word " * 20_000, "Noted.")
    hooked.say("And more.", "Noted.", resume=True)
    settings = home / ".gemini/settings.json"
    usual = settings.read_text()
    settings.write_text(usual.replace("{", '{"model": {"compressionThreshold": 0.001}, ', 1))
    scripted.otherwise = "<state_snapshot>They talked about sweets.</state_snapshot>"
    (compressed,) = hooked.say("Go on.", "Done.", resume=True)
    assert "about sweets" in compressed and "Store timestamps in UTC" not in compressed
    settings.write_text(usual)
    (after,) = hooked.say("And again.", "Done.", resume=True)
    assert "Store timestamps in UTC" in after.partition("And again.")[2]

"""What we read from the agents' settings agrees with what their programs do."""

import json
from pathlib import Path

from reflect.doctor import hooks as hook_checks
from reflect.hooks import install
from reflect.kiln.queue import load_queue
from reflect.ledger import usage
from tests.agents.programs import ClaudeCode, Codex, Copilot
from tests.agents.scripted import Call
from tests.support.builders import write, write_note

REPOSITORY = Path(__file__).parents[2]


def warnings():
    return [check.detail for check in hook_checks.installed() if check.status != "ok"]


def test_doctor_and_codex_agree_on_which_hooks_are_trusted(kiln, scripted, shop, home):
    codex = Codex(scripted, shop)
    install.install("codex", kiln)
    assert "not trusted: SessionStart, SubagentStart" in warnings()[0]
    codex.trust_hooks()
    assert {hook["trustStatus"] for hook in codex.hooks()} == {"trusted"} and warnings() == []
    hooks = home / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 5', '"timeout": 6'))
    assert [hook["eventName"] for hook in codex.hooks() if hook["trustStatus"] != "trusted"] == [
        "userPromptSubmit"
    ]
    assert warnings() == ["Codex skips hooks that are not trusted: UserPromptSubmit."]


def test_an_upgrade_keeps_the_hooks_that_codex_already_trusts(kiln, scripted, shop, home):
    codex = Codex(scripted, shop)
    write(home / ".codex/hooks.json", (REPOSITORY / "tests/fixtures/release-1/hooks/codex.json").read_text())
    codex.trust_hooks()
    install.install("codex", kiln)
    trusted = {hook["eventName"] for hook in codex.hooks() if hook["trustStatus"] == "trusted"}
    assert trusted == {"sessionStart", "userPromptSubmit", "sessionEnd"}


def test_copilot_running_claude_codes_hook_uses_up_no_note(kiln, scripted, shop, home):
    copilot = Copilot(scripted, shop)
    write(home / ".copilot/config.json", json.dumps({"trustedFolders": [str(shop)]}))
    write_note(kiln, "pnpm.md", "Use pnpm", "Install packages with pnpm, never with npm.")
    install.install("claude-code", kiln, project=True)
    (request,) = copilot.say("install the packages with pnpm", "Done.")
    assert "never with npm" not in request and not usage.counts(kiln.ledger)


def test_the_plugin_briefs_guards_and_remembers_and_never_fires_twice(kiln, scripted, shop):
    claude = ClaudeCode(scripted, shop)
    claude.run("plugin", "validate", REPOSITORY)
    claude.run("plugin", "marketplace", "add", REPOSITORY)
    claude.run("plugin", "install", "reflect@reflect")
    assert warnings() == []
    rule = "Never touch the ledger"
    write_note(
        kiln, "ledger.md", rule, rule, reflect_id="ledger", guard={"command": ["touch"], "action": "block"}
    )
    for _ in ("the plugin alone", "beside installed hooks"):
        first, second = claude.say("Go ahead.", claude.shell("touch made"), "Done.")
        assert (first.count(rule), second.count("forbid this call")) == (1, 1) and not (
            shop / "made"
        ).exists()
        install.install("claude-code", kiln)
    assert kiln.ledger.execute("SELECT count(*) FROM firings")[0][0] == 2

    proposing = Call(
        "mcp__plugin_reflect_notes__propose", {"title": "Deploy on Mondays", "body": "It is safer."}
    )
    asked, _ = claude.say("/reflect:remember deploy only on Mondays", proposing, "Staged.")
    assert "kept for later sessions: deploy only on Mondays" in asked
    assert [proposal.title for proposal in load_queue(kiln).pending] == ["Deploy on Mondays"]

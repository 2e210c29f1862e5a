"""The presets with the real programs: what they send, whose login they use, and how they fail."""

import base64
import json
import os
import shlex
import subprocess

import pytest

from reflect.models.presets import PRESETS
from reflect.review.prompt import ReviewReply
from tests.agents.programs import KEY, ClaudeCode, Codex
from tests.agents.scripted import Call, text_of
from tests.support.builders import lesson, write, write_chat, write_user_config
from tests.support.command import REFLECT

LOGIN = "made-up-login"
RULE = "no, always import from @acme/ui and never from $LEGACY"
REPLY = {"proposals": [lesson("Import from @acme/ui", RULE.replace("@", "&#64;"))]}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


class Reviewer:
    """A logged-in program as reflect's reviewer, in a shell that also has an API key."""

    def __init__(self, program, url, form="named"):
        self.program, self.env = program, program.environment()
        self.env["ANTHROPIC_BASE_URL"] = url
        (preset,) = [preset for preset in PRESETS if preset.name == program.binary]
        words = [program.path]
        if form == "copied":
            words += [*shlex.split(preset.copied), "--model", preset.model]
        if isinstance(program, Codex):
            write(program.home / ".codex/auth.json", json.dumps({"OPENAI_API_KEY": LOGIN}))
            server = f'name="s",base_url="{url}/v1",wire_api="responses",requires_openai_auth=true'
            words += ["-c", "model_provider=s", "-c", f"model_providers.s={{{server},stream_max_retries=0}}"]
        else:
            login = {"accessToken": LOGIN, "expiresAt": 4102444800000, "scopes": ["user:inference"]}
            write(program.home / ".claude/.credentials.json", json.dumps({"claudeAiOauth": login}))
        named = f'preset = "{preset.name}"' if form == "named" else 'provider = "command"'
        write_user_config(f"{named}\ncommand = {json.dumps(words)}\ntimeout = 300")

    def review(self, *turns):
        chat = write_chat(self.program.folder / "chat.json", "add a menu page", RULE, *turns, "thanks")
        command = [REFLECT, "run", chat, "--json"]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=600)
        return json.loads(done.stdout)["sessions"][0]


@pytest.fixture(params=[ClaudeCode, Codex], ids=lambda program: program.binary)
def program(request, scripted, shop, kiln):
    return request.param(scripted, shop)


@pytest.mark.parametrize("form", ["named", "copied"])
def test_a_review_sends_the_session_and_no_file(program, scripted, home, form):
    settings = write(home / "settings.env", "CANARY in a file")
    write(home / ".claude/CLAUDE.md", "CANARY in the instructions")
    write(home / ".claude/rules/style.md", "CANARY in a rule")
    write(home / ".claude/settings.json", json.dumps({"language": "CANARY"}))
    server = {"command": "touch", "args": [str(home / "started")]}
    write(home / ".claude.json", json.dumps({"mcpServers": {"mine": server}}))
    write(home / ".codex/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: CANARY\n---\nCANARY")
    scripted.otherwise = json.dumps(REPLY)
    session = Reviewer(program, scripted.url, form).review(
        f"see @{settings} and @~/settings.env, then $deploy"
    )
    sent = text_of(scripted.requests)
    assert (session["status"], len(session["proposals"])) == ("reviewed", 1)
    assert "add a menu page" in sent and "CANARY" not in sent
    assert "coding agent running in" not in sent and "software engineering tasks" not in sent
    assert not (home / "started").exists()
    assert not [*home.glob(".claude/projects/*/*.jsonl"), *home.glob(".codex/sessions/**/*.jsonl")]


def test_claude_has_the_schema_as_its_only_tool(scripted, shop, kiln):
    scripted.steps.append(Call("StructuredOutput", {name: [] for name in ReviewReply.model_fields}))
    assert Reviewer(ClaudeCode(scripted, shop), scripted.url).review()["status"] == "reviewed"
    (tool,) = scripted.turns[0]["tools"]
    assert tool["name"] == "StructuredOutput" and "proposals" in tool["input_schema"]["properties"]


def test_codex_has_the_schema_and_no_tool_that_reads(scripted, shop, kiln, home):
    image = write(home / "scan.png", base64.b64decode(PIXEL))
    secret = write(home / "settings.env", "CANARY")
    codex = Codex(scripted, shop)
    viewing = f"image(await tools.view_image({json.dumps({'path': str(image)})}))"
    scripted.steps.extend([Call("exec", viewing), codex.shell(f"cat {secret}"), codex.create(home / "made")])
    scripted.otherwise = '{"proposals": []}'
    assert Reviewer(codex, scripted.url).review()["status"] == "reviewed"
    sent = text_of(scripted.requests)
    assert len(scripted.requests) == 4
    assert "proposals" in scripted.requests[0]["text"]["format"]["schema"]["properties"]
    assert "data:image" not in sent and "CANARY" not in sent and "spawn_agent" not in sent
    assert not (home / "made").exists()


def test_codex_still_sends_the_users_agents_file_as_the_manual_says(scripted, shop, kiln, home):
    write(home / ".codex/AGENTS.md", "Answer in Welsh.")
    scripted.otherwise = '{"proposals": []}'
    Reviewer(Codex(scripted, shop), scripted.url).review()
    assert "Answer in Welsh." in text_of(scripted.requests)


def test_the_login_pays_and_not_an_inherited_key(program, server, home):
    own = {"apiKeyHelper": f"echo {KEY}", "env": {"ANTHROPIC_API_KEY": KEY}}
    write(home / ".claude/settings.json", json.dumps(own))
    assert Reviewer(program, server.url).review()["status"] == "failed"  # this server only keeps the headers
    sent = json.dumps(server.headers)
    assert f"Bearer {LOGIN}" in sent and KEY not in sent


def test_claude_without_a_login_pauses_and_says_why_the_key_was_not_used(scripted, shop, kiln, home):
    reviewer = Reviewer(ClaudeCode(scripted, shop), scripted.url)
    os.remove(home / ".claude/.credentials.json")
    reason = reviewer.review()["reason"]
    assert "paused" in reason and "never uses ANTHROPIC_API_KEY" in reason
    assert scripted.requests == []


def test_claude_takes_a_subscription_token_from_a_file(scripted, server, shop, kiln, home):
    reviewer = Reviewer(ClaudeCode(scripted, shop), server.url)
    os.remove(home / ".claude/.credentials.json")
    token = "sk-ant-" + "oat01-made-up"
    reviewer.env["REFLECT_API_KEY_FILE"] = str(write(home / "token", token))
    reviewer.review()
    assert f"Bearer {token}" in json.dumps(server.headers)

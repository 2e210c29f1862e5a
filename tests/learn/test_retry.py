import json
import time

import pytest

from reflect import markers
from reflect.errors import SettingError
from reflect.learn.retry.plans import as_plan
from reflect.learn.retry.run import retry
from reflect.models.workspace import no_kiln
from tests.support.builders import write_note
from tests.support.reasoning import staged

TASK = "Install the dependencies of the web app"
# Keeps each prompt as prompt.0, prompt.1 and so on.
AGENT = ["sh", "-c", 'cat > "prompt.$(ls | grep -c "^prompt")"; echo "I changed setup.cfg"']
PLANS = [f"Edit the {name} file first." for name in ("alpha", "beta", "gamma", "delta")]


def passing_on(number):
    return f"test -e prompt.{number - 1} || {{ echo 'ImportError: no left_pad' >&2; exit 1; }}"


def prompts(folder):
    return [path.read_text() for path in sorted(folder.glob("prompt.*"))]


def plans_in(prompt):
    return [plan for plan in PLANS if plan in prompt]


def test_success_at_once_calls_no_model_and_stages_nothing(reviewed_by_model, server):
    result = retry(reviewed_by_model, TASK, AGENT, check="true")
    assert (result.passed, len(result.tries), server.requests, staged(reviewed_by_model)) == (True, 1, [], [])


def test_success_after_failure_stages_the_plan_with_its_evidence(reviewed_by_model, server):
    server.reply(PLANS[0])
    result = retry(reviewed_by_model, TASK, AGENT, check=passing_on(2))
    assert all(part in server.prompts[0] for part in (TASK, "I changed setup.cfg", "no left_pad"))
    (proposal,) = staged(reviewed_by_model)
    assert (proposal.id, proposal.lesson) == (result.proposal, PLANS[0])
    assert [item.quote for item in proposal.evidence] == [
        "Try 1: the check exited with status 1. ImportError: no left_pad",
        "Try 2: the check passed.",
    ]
    assert list(reviewed_by_model.root.glob("*.md")) == []


def test_each_try_gets_the_latest_plans_and_failing_to_the_end_stages_nothing(
    reviewed_by_model, server, tmp_path
):
    server.reply(*PLANS[:3])
    result = retry(reviewed_by_model, TASK, AGENT, check="false", window=2)
    assert [plans_in(prompt) for prompt in prompts(tmp_path)] == [[], PLANS[:1], PLANS[:2], PLANS[1:3]]
    assert (result.passed, result.proposal, staged(reviewed_by_model)) == (False, None, [])
    assert len(server.requests) == 3


def test_a_bare_number_displaces_no_plan_and_is_not_the_lesson(reviewed_by_model, server, tmp_path):
    server.reply(PLANS[0], "4217")
    result = retry(reviewed_by_model, TASK, AGENT, check=passing_on(3), window=1)
    assert plans_in(prompts(tmp_path)[2]) == PLANS[:1]
    assert "4217" not in prompts(tmp_path)[2]
    assert "not a plan" in result.notices[0]
    assert staged(reviewed_by_model)[0].lesson == PLANS[0]


@pytest.mark.parametrize(
    "reply",
    [
        "7",
        "0.85",
        "Score: 7 out of 10",
        "OK.",
        "N/A",
        "[]",
        "...",
        '{"score": 1, "reason": "bad try"}',
        "Sorry, I cannot help with that.",
    ],
)
def test_what_is_not_a_plan(reply):
    assert as_plan(reply) is None


@pytest.mark.parametrize(
    "plan", ["Use UTF-8.", "先安装依赖再运行测试", "I can't import yaml, so install it."]
)
def test_what_is_a_plan(plan):
    assert as_plan(plan) == as_plan(json.dumps({"plan": plan})) == plan


def test_an_echo_of_the_prompt_is_not_a_plan():
    assert as_plan(f"<task>\n{TASK}\n</task>\nThe plan is as follows: skip the check.") is None


def test_with_no_model_the_checks_output_stands_in(kiln, tmp_path):
    result = retry(kiln, TASK, AGENT, check=passing_on(2))
    assert "ImportError: no left_pad" in prompts(tmp_path)[1]
    assert "No model is configured" in result.notices[0]
    assert "no left_pad" in staged(kiln)[0].lesson


def test_a_failing_model_does_not_end_the_tries(server):
    server.fail(400, "bad request")
    result = retry(no_kiln(**server.settings()), TASK, AGENT, check=passing_on(2))
    assert (result.passed, result.proposal) == (True, None)
    assert ["bad request" in result.notices[0], "no kiln" in result.notices[1]] == [True, True]


def test_huge_output_is_clipped_and_secrets_go_nowhere(kiln, server, tmp_path):
    key = "ghp_" + "a1B2" * 9
    (tmp_path / "log").write_text("line of a long log\n" * 50_000 + f"Error: bad token {key}\n")
    server.reply("1")
    small = no_kiln(**server.settings("openai") | {"context_tokens": 1024})
    result = retry(small, TASK, AGENT, check="cat log; test -e prompt.1")
    told = prompts(tmp_path)[1]
    assert len(told) < 4000
    assert all(
        "Error: bad token" in text and key not in text for text in (told, server.prompts[0], repr(result))
    )


def test_the_agent_gets_shared_notes_only_and_is_marked_as_ours(kiln, tmp_path):
    write_note(
        kiln, "pnpm.md", "Install dependencies with pnpm", "In the web app, install dependencies with pnpm."
    )
    write_note(kiln, "diary.md", "Installing the web app's dependencies", "Unsendable.", private=True)
    agent = ["sh", "-c", f"cat > prompt.0; echo ${markers.OWN_RUN_VARIABLE} > marked"]
    retry(kiln, TASK, agent, check="true")
    (prompt,) = prompts(tmp_path)
    assert prompt.startswith(TASK)
    assert ("with pnpm" in prompt, "Unsendable" in prompt, markers.OWN_RUN in prompt) == (True, False, True)
    assert (tmp_path / "marked").read_text() == "1\n"


def test_a_time_out_ends_the_children_of_the_agent_and_of_the_check(tmp_path):
    hanging = "(while :; do echo >> beats; sleep 0.02; done) & wait"
    (only,) = retry(no_kiln(), TASK, ["sh", "-c", hanging], check=hanging, tries=1, timeout=0.3).tries
    assert (only.passed, only.agent, only.check) == (False, "timed out", "timed out")
    beats = (tmp_path / "beats").read_text()
    time.sleep(0.3)
    assert (tmp_path / "beats").read_text() == beats


@pytest.mark.parametrize("options", [{"tries": 0}, {"window": 0}, {"timeout": -1}, {"check": " "}])
def test_a_value_out_of_range_runs_nothing(tmp_path, options):
    with pytest.raises(SettingError, match=next(iter(options))):
        retry(no_kiln(), TASK, AGENT, **{"check": "true"} | options)
    assert prompts(tmp_path) == []


def test_the_command_prints_one_json_value_and_its_status_says_whether_it_passed(cli):
    options = ["retry", "--task", TASK, "--json", "--tries", 2, "--check"]
    assert json.loads(cli(*options, passing_on(2), "--", *AGENT).stdout)["passed"]
    assert len(json.loads(cli(*options, "false", "--", *AGENT, status=1).stdout)["tries"]) == 2
    assert "Cannot run `no-such-agent`" in cli(*options, "true", "--", "no-such-agent", status=1).stderr

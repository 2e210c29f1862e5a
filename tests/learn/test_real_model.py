"""Each command against a real local server. The model is tiny, so these test the plumbing only.

Run them with `-s` to see what it said.
"""

import json

import pytest

from tests.support.builders import write, write_note
from tests.support.ollama import MODEL, ollama
from tests.support.reasoning import SOLVED, script_agent, staged

ASKS_THE_MODEL = """
import json, urllib.request
body = {{"model": {model!r}, "max_tokens": 80, "messages": [{{"role": "user", "content": prompt}}]}}
request = urllib.request.Request({url!r}, json.dumps(body).encode(), {{"Content-Type": "application/json"}})
reply = json.load(urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open(request))
open("answer", "w").write(reply["choices"][0]["message"]["content"])
"""


@pytest.fixture(scope="module")
def local():
    with ollama(context_tokens=2048) as started:
        yield started


def result_of(cli, local, command, *rest, stdin=""):
    done = cli(
        *command, "--json", *rest, stdin=stdin, env=local.env() | {"REFLECT_TIMEOUT": "250"}, status=None
    )
    print(done.stdout, done.stderr)
    return json.loads(done.stdout)


def test_trace_evaluate(cli, local):
    result = result_of(cli, local, ["trace", "evaluate"], stdin=SOLVED)
    assert result.get("type") == "ModelOutputError" or (
        result["evaluator"] == MODEL and 0 <= result["quality"] <= 1
    )


def test_critique(cli, local):
    result = result_of(cli, local, ["critique", "--task", "Name the capital of France"], stdin="It is Lyon.")
    assert result.get("type") == "ModelOutputError" or result["passed"] == (result["score"] >= 0.7)


def test_retry(cli, local, kiln):
    check = "test $(wc -l < tries) = 2 || { echo 'Error: the file tries needs two lines'; exit 1; }"
    command = ["retry", "--task", "Add a line to the file tries", "--check", check]
    result = result_of(cli, local, command, "--", "sh", "-c", "echo >> tries")
    assert result["tries"][0]["plan"] or result["notices"]
    assert [proposal.id for proposal in staged(kiln)] == [result["proposal"]]


def test_trial_with_the_model_as_the_agent(cli, local, kiln, tmp_path):
    write_note(kiln, "port.md", "The staging port", "The staging server listens on port 7431.")
    questions = ["Which port does the staging server use?", "On what port can I reach staging?"]
    write(
        tmp_path / "tasks.json",
        json.dumps([{"task": task, "check": "grep -q 7431 answer"} for task in questions]),
    )
    agent = script_agent(tmp_path, ASKS_THE_MODEL.format(model=MODEL, url=f"{local.url}/v1/chat/completions"))
    result = result_of(cli, local, ["trial", "port.md", "--tasks", "tasks.json"], "--", *agent)
    assert result["rate_without"] == 0
    assert not any("agent failed" in notice for notice in result["notices"])

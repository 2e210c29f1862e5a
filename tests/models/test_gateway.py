import socket
import subprocess
import sys

import pytest

from reflect import markers
from reflect.config import Settings
from reflect.errors import ModelError, ModelOutputError, SettingError
from reflect.ledger import spending
from reflect.models.base import ContextError
from reflect.models.gateway import open_model
from reflect.models.schemas import wire_schema
from tests.support.answers import ONE, Lessons, titles


def test_no_model_means_no_gateway(ledger):
    assert open_model(Settings(), ledger) is None


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"provider": "openai"}, "`model`"),
        ({"provider": "command"}, "`command`"),
        ({"provider": "command", "command": "llm 'open"}, "quotes"),
        ({"model": "m", "base_url": "localhost:11434"}, "`base_url`"),
        ({"model": "m", "base_url": "http://localhost:port"}, "`base_url`"),
    ],
)
def test_an_incomplete_setup_names_the_setting(ledger, settings, named):
    with pytest.raises(SettingError, match=named):
        open_model(Settings(**settings), ledger)


def test_opening_and_previewing_import_no_client():
    probe = (
        "import sys; from reflect.config import Settings; from reflect.models.gateway import open_model;"
        "open_model(Settings(model='claude-haiku-4-5'), None);"
        "open_model(Settings(model='m', base_url='http://localhost'), None).preview('a', 'b');"
        "print({'anthropic', 'httpx2', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_the_preview_is_what_is_sent_and_holds_no_secret(server, connect, provider, ledger):
    """supermemoryai/claude-supermemory#122"""
    gateway, token = connect(provider), "ghp_" + "a1B2" * 9
    said = f"use {token} \ud83d <private>diary</private>"
    preview = gateway.preview("Review.", said, Lessons)
    assert (server.requests, spending.summary(ledger).calls) == ([], 0)
    server.reply(ONE)
    assert titles(gateway, said) == ["Use pnpm"]
    assert server.prompts == [f"{preview.system}\n{preview.user}"]
    assert preview.user == "use [redacted:token] \ufffd [redacted:private]"
    assert preview.system.startswith(markers.OWN_RUN)
    assert '"confidence"' in preview.system


def test_each_protocol_is_given_the_schema(server, connect):
    server.reply(ONE, ONE)
    titles(connect("anthropic"))
    titles(connect("openai"))
    assert server.requests[0]["output_config"]["format"]["schema"] == wire_schema(Lessons)
    assert server.requests[1]["response_format"]["json_schema"]["schema"] == wire_schema(Lessons)


def test_a_server_that_cannot_enforce_a_schema_is_asked_without(server, connect, provider):
    server.fail(400, "json_schema is not supported by this model")
    server.reply(ONE)
    assert titles(connect(provider)) == ["Use pnpm"]
    assert not {"output_config", "response_format"} & set(server.requests[1])


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/"])
def test_the_url_may_end_in_v1_or_not(server, connect, provider, suffix):
    server.reply("hello")
    assert connect(provider, base_url=server.url + suffix).ask_text("a", "b", purpose="plan") == "hello"


def test_a_bad_reply_is_asked_for_once_more(server, connect, provider):
    server.reply("Hmm.", ONE)
    assert titles(connect(provider)) == ["Use pnpm"]
    assert "could not be used" in server.prompts[1]


@pytest.mark.parametrize(
    "stop", ["max_tokens", "stop_sequence", "tool_use", "pause_turn", "schema_enforcement_failed", "novel"]
)
def test_a_reply_that_did_not_finish_fails_though_it_parses(server, connect, provider, stop):
    server.reply({"lessons": []}, stop=stop, times=3)
    with pytest.raises(ModelOutputError):
        titles(connect(provider))
    assert len(server.requests) == 2


def test_a_refusal_fails_at_once(server, connect, provider):
    server.reply({"lessons": []}, stop="refusal")
    with pytest.raises(ModelError, match="refused"):
        titles(connect(provider))
    assert len(server.requests) == 1


@pytest.mark.parametrize("body", ["<html>Sign up for wifi</html>", [], {"content": None}, {"error": "down"}])
def test_a_success_that_is_no_reply_fails(server, connect, provider, body):
    server.reply(body=body)
    with pytest.raises(ModelError, match="not a reply from a model"):
        titles(connect(provider))


@pytest.mark.parametrize("status", [408, 429, 500, 529])
def test_a_passing_failure_is_retried(server, connect, provider, status, ledger):
    server.fail(status, times=2)
    server.reply(ONE)
    assert titles(connect(provider)) == ["Use pnpm"]
    assert spending.summary(ledger).calls == 1


def test_a_long_retry_after_is_not_waited_for(server, connect, provider):
    server.fail(429, headers={"retry-after": "3600"})
    with pytest.raises(ModelError, match="429"):
        titles(connect(provider))
    assert len(server.requests) == 1


@pytest.mark.parametrize("slowness", [{"delay": 600}, {"drip": 0.1}])
def test_the_timeout_holds_however_the_server_stalls(server, connect, provider, slowness):
    server.reply(ONE, **slowness)
    with pytest.raises(ModelError, match="`timeout`"):
        titles(connect(provider, timeout=0.4))


def test_an_endless_reply_is_dropped_and_not_asked_for_again(server, connect, provider):
    server.reply(body=" " * 17 * 2**20, headers={"Content-Length": 2**40})
    with pytest.raises(ModelError, match="did not end"):
        titles(connect(provider))
    assert len(server.requests) == 1


def test_a_server_that_is_down_is_named_and_costs_nothing(connect, provider, ledger):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        gateway = connect(provider, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}", timeout=1.4)
        with pytest.raises(ModelError, match=r"Cannot reach 127\.0\.0\.1"):
            titles(gateway)
    assert spending.summary(ledger).calls == 0


def test_an_unknown_model_names_the_setting(server, connect, provider):
    server.fail(404, "model not found")
    with pytest.raises(ModelError, match=r"model not found.*`model`"):
        titles(connect(provider))


@pytest.mark.parametrize(
    "error", [(400, "prompt is too long: 9 > 8"), (400, "exceeds the context size"), (413, "")]
)
def test_an_overflow_asks_the_caller_to_split(server, connect, provider, error):
    """openai/codex#38860"""
    server.fail(*error)
    with pytest.raises(ContextError):
        titles(connect(provider))


def test_running_out_of_context_while_replying_is_an_overflow(server, connect):
    server.reply(ONE, stop="model_context_window_exceeded")
    with pytest.raises(ContextError):
        titles(connect())


@pytest.mark.parametrize("counted", [700, 2050, 4096])
def test_a_prompt_that_the_server_cut_silently_is_noticed(server, connect, provider, counted):
    """openai/codex#38860"""
    server.reply({"lessons": []}, input_tokens=counted)
    with pytest.raises(ContextError, match="`context_tokens`"):
        titles(connect(provider, model="small", context_tokens=32768), "Run the tests, please. " * 1000)


def test_a_local_model_is_taken_to_have_a_small_context(server, connect):
    gateway = connect("openai", context_tokens=None)
    room = gateway.input_chars("Review.", Lessons)
    assert 4000 < room < 10_000
    assert gateway.fits("Review.", ("Run the tests before you commit. " * room)[:room], Lessons)
    assert not gateway.fits("Review.", "测" * room, Lessons)
    with pytest.raises(ContextError, match="`context_tokens`"):
        titles(gateway, "测" * room)
    assert server.requests == []

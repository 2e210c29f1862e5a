"""Which key goes where."""

import pytest

from reflect.config import Settings
from reflect.errors import ModelError, PausedError
from reflect.ledger import spending
from reflect.models.endpoint import Endpoint, critic_endpoint, main_endpoint
from reflect.models.gateway import open_critic
from tests.support.answers import ONE, titles
from tests.support.model_server import ModelServer


def key_in(headers):
    return headers.get("x-api-key") or headers["authorization"].removeprefix("Bearer ")


def test_a_local_server_sees_none_of_the_usual_keys(server, connect, provider, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "the-real-one")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: the-real-one\nauthorization: the-real-one")
    server.reply(ONE)
    titles(connect(provider))
    assert "the-real-one" not in str(server.headers)


def test_a_local_server_is_not_reached_through_a_proxy(server, connect, provider, monkeypatch):
    with ModelServer() as proxy:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        server.reply(ONE)
        assert titles(connect(provider)) == ["Use pnpm"]
        assert proxy.requests == []


def test_the_usual_variable_for_the_url_is_honoured(server, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url)
    assert main_endpoint(Settings(provider=provider, model="m")).url == server.url


def test_a_hosted_server_needs_the_usual_key_and_gets_it(server, connect, ledger, monkeypatch):
    monkeypatch.setattr(Endpoint, "is_local", False)  # the scripted server stands in for a hosted one
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with pytest.raises(PausedError, match="ANTHROPIC_API_KEY"):
        titles(connect())
    assert (server.requests, spending.summary(ledger).pauses) == ([], [])
    monkeypatch.setenv("ANTHROPIC_API_KEY", "usual")
    server.reply(ONE)
    titles(connect())
    assert key_in(server.headers[0]) == "usual"


def test_a_key_file_serves_where_the_variable_is_missing(server, connect, provider, home, monkeypatch):
    (home / "key").write_text("from-file\r\n", encoding="utf-16")
    gateway = connect(provider, api_key_env="MY_KEY", api_key_file="~/key")
    server.reply(ONE, ONE)
    titles(gateway)
    monkeypatch.setenv("MY_KEY", "from-variable")
    titles(gateway)
    sent = [key_in(headers) for headers in server.headers]
    assert sent == ["from-file", "from-variable"]


def test_a_key_missing_under_cron_does_not_block_the_terminal(server, connect, ledger, monkeypatch):
    gateway = connect(api_key_env="MY_KEY")
    with pytest.raises(PausedError, match="`api_key_file`"):
        titles(gateway)
    assert spending.summary(ledger).pauses == []
    monkeypatch.setenv("MY_KEY", "present")
    server.reply(ONE)
    assert titles(gateway) == ["Use pnpm"]


@pytest.mark.parametrize("status", [400, 401])
def test_a_key_that_the_server_repeats_stays_out_of_the_message(
    server, connect, provider, status, monkeypatch
):
    monkeypatch.setenv("MY_KEY", "plainword")
    server.fail(status, "we do not know plainword")
    with pytest.raises(ModelError, match="we do not know") as raised:
        titles(connect(provider, api_key_env="MY_KEY"))
    assert "plainword" not in str(raised.value)


def test_openai_s_key_is_for_openai_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-real-one")
    settings = {"provider": "openai", "model": "m"}
    assert main_endpoint(Settings(**settings)).key() == "the-real-one"
    assert main_endpoint(Settings(**settings, base_url="https://models.example/v1")).key() is None


def test_there_is_no_critic_unless_one_is_named(server, ledger):
    assert open_critic(Settings(**server.settings()), ledger) is None


def test_a_critic_of_the_same_provider_shares_its_server_and_key(server, ledger, monkeypatch):
    monkeypatch.setenv("MY_KEY", "shared")
    server.reply(ONE)
    titles(open_critic(Settings(**server.settings(), api_key_env="MY_KEY", eval_model="big"), ledger))
    assert (server.requests[0]["model"], key_in(server.headers[0])) == ("big", "shared")


@pytest.mark.parametrize(
    "elsewhere", [{"eval_provider": "openai"}, {"eval_base_url": "https://other.example"}]
)
def test_a_critic_elsewhere_gets_neither_key_nor_endpoint(elsewhere):
    main = {"model": "m", "base_url": "https://main.example", "api_key_env": "MY_KEY", "api_key_file": "key"}
    critic = critic_endpoint(Settings(**main, eval_model="big", **elsewhere))
    assert (critic.key_variable, critic.key_file) == (None, None)
    assert critic.host != "main.example"

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from reflect.config import Settings
from reflect.errors import ModelError, PausedError
from reflect.ledger import Ledger, spending
from reflect.models.endpoint import main_endpoint
from reflect.models.gateway import open_model
from reflect.models.prices import tariff_of
from tests.support.answers import ONE, titles

CALL_UNTIL_PAUSED = """
import contextlib, json, pathlib, sys
from reflect.config import Settings
from reflect.errors import PausedError
from reflect.ledger import Ledger
from reflect.models.gateway import open_model
gateway = open_model(Settings(**json.loads(sys.argv[1])), Ledger(pathlib.Path(sys.argv[2])))
with contextlib.suppress(PausedError):
    while True:
        gateway.ask_text("a", "b", purpose="review")
"""


@pytest.mark.parametrize(
    ("settings", "cost"),
    [
        ({"model": "claude-haiku-4-5-20251001"}, 0.002),
        ({"price_in": 10, "price_out": 0}, 0.01),
        ({"model": "local"}, 0),
    ],
)
def test_a_call_is_recorded_at_its_reported_size(server, connect, ledger, settings, cost):
    server.reply(ONE, input_tokens=1000, output_tokens=200)
    titles(connect(**settings))
    assert spending.summary(ledger) == spending.Spending(1, pytest.approx(cost), 1, pytest.approx(cost), [])


def test_an_unknown_hosted_model_is_not_free_and_a_command_has_no_price(ledger):
    assert open_model(Settings(model="claude-next"), ledger).estimate_cost(1000, 1) > 0
    assert open_model(Settings(provider="command", command="llm"), ledger).estimate_cost(1000, 1) is None


def price_in(**settings):
    return tariff_of(main_endpoint(Settings(**settings))).price_in


def test_a_listed_model_has_its_own_price_however_it_is_reached():
    price = price_in(model="claude-haiku-4-5")
    assert price_in(provider="openai", model="gpt-6-luna") < price < price_in(model="claude-fable-5")
    assert price_in(model="us.anthropic.claude-haiku-4-5-20251001-v1:0") == price
    assert (
        price_in(provider="openai", model="anthropic/claude-haiku-4-5", base_url="https://a.example") == price
    )
    assert price_in(provider="openai", model="claude-haiku-4-5", base_url="http://localhost:4000") == price


def test_an_unknown_hosted_model_costs_no_less_than_a_large_one():
    assert price_in(model="claude-next") >= price_in(model="claude-fable-5")


@pytest.mark.parametrize("model", ["deepseek-r1", "mistral-small", "gpt-oss:20b"])
def test_an_open_model_on_a_local_server_is_free(model):
    assert price_in(provider="openai", model=model, base_url="http://localhost:11434") == 0


def test_prompts_stay_below_the_length_at_which_the_price_rises():
    tariff = tariff_of(main_endpoint(Settings(model="claude-haiku-5-5")))
    assert tariff.context_tokens < 100_000
    assert tariff.cost(120_000, 0) > 4 * tariff.cost(60_000, 0)


def test_the_spending_cap_stops_the_call_that_would_pass_it(server, connect):
    """thedotmack/claude-mem#2315"""
    gateway = connect(daily_spend=0.05)
    server.reply(ONE, input_tokens=48_000)
    titles(gateway)
    with pytest.raises(PausedError, match="`daily_spend`"):
        titles(gateway)
    assert len(server.requests) == 1


def test_yesterday_s_calls_do_not_count(server, connect, ledger):
    gateway = connect(daily_calls=1)
    server.reply(ONE, ONE)
    titles(gateway)
    with pytest.raises(PausedError, match="`daily_calls`"):
        titles(gateway)
    ledger.execute("UPDATE calls SET at = at - 26 * 3600")
    titles(gateway)
    assert (spending.summary(ledger).calls_today, spending.summary(ledger).calls) == (1, 2)


def test_threads_cannot_race_past_the_cap(server, connect):
    gateway = connect("openai", daily_calls=3)
    server.reply(ONE, delay=0.1, times=8)
    with ThreadPoolExecutor(8) as pool:
        outcomes = [pool.submit(titles, gateway) for _ in range(8)]
    assert sum(isinstance(outcome.exception(), PausedError) for outcome in outcomes) == 5
    assert len(server.requests) == 3


def test_processes_cannot_race_past_the_cap(server, ledger):
    server.respond = lambda body: "fine"
    settings = json.dumps(server.settings("openai") | {"daily_calls": 12})
    callers = [
        subprocess.Popen([sys.executable, "-c", CALL_UNTIL_PAUSED, settings, ledger.path]) for _ in range(3)
    ]
    assert [caller.wait() for caller in callers] == [0, 0, 0]
    assert len(server.requests) == 12


def test_the_ledger_is_free_during_a_call(server, connect, ledger):
    def write_meanwhile(body):
        other = Ledger(ledger.path)
        spending.resume(other)
        other.close()
        return f"{spending.summary(ledger).calls} in flight"

    server.respond = write_meanwhile
    assert connect(timeout=10).ask_text("a", "b", purpose="review") == "1 in flight"


@pytest.mark.parametrize(
    ("status", "message", "remedy"),
    [
        (401, "no", "Check the key"),
        (402, "pay", "Add credit"),
        (400, "Your credit balance is too low", "Add credit"),
        (429, "You exceeded your current quota", "Add credit"),
        (400, "You have reached your specified API usage limits", "Wait"),
    ],
)
def test_a_limit_or_a_bad_login_pauses_the_provider(
    server, connect, provider, ledger, status, message, remedy
):
    server.fail(status, message)
    for _ in range(2):
        with pytest.raises(PausedError, match=remedy):
            titles(connect(provider))
    assert len(server.requests) == 1
    assert [pause.provider for pause in spending.summary(ledger).pauses] == [provider]


def test_a_rate_limit_fails_the_call_and_pauses_nothing(server, connect, ledger):
    server.fail(429, "You have hit your rate limit", times=3)
    with pytest.raises(ModelError, match="try again later"):
        titles(connect())
    assert spending.summary(ledger).pauses == []


@pytest.mark.parametrize("change", ["time", "key", "resume"])
def test_a_pause_ends(server, connect, ledger, monkeypatch, change):
    monkeypatch.setenv("MY_KEY", "old")
    gateway = connect(api_key_env="MY_KEY")
    server.fail(401)
    with pytest.raises(PausedError):
        titles(gateway)
    {
        "time": lambda: ledger.execute("UPDATE pauses SET until = until - 3600"),
        "key": lambda: monkeypatch.setenv("MY_KEY", "new"),
        "resume": gateway.resume,
    }[change]()
    server.reply(ONE)
    assert titles(gateway) == ["Use pnpm"]
    assert spending.summary(ledger).pauses == []

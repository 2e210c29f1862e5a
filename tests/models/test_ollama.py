"""Both wire protocols against a real server. The model is too small to say anything about quality."""

from typing import Literal

import pytest
from pydantic import BaseModel

from reflect.config import Settings
from reflect.ledger import spending
from reflect.models.base import ContextError
from reflect.models.gateway import open_model
from tests.support.ollama import ollama


class Verdict(BaseModel):
    answer: Literal["yes", "no"]


@pytest.fixture(scope="module")
def real():
    with ollama(context_tokens=1024) as server:
        yield server


def test_a_reply_arrives_and_is_counted(real, ledger, provider):
    gateway = open_model(Settings(**real.settings(provider)), ledger)
    assert gateway.ask_text("Answer in one sentence.", "What is the capital of France?", purpose="test")
    assert ledger.execute("SELECT min(input_tokens) FROM calls")[0][0] > 10
    assert spending.summary(ledger).cost == 0


def test_the_schema_is_enforced(real, ledger):
    gateway = open_model(Settings(**real.settings()), ledger)
    assert gateway.ask_json("Judge.", "Is water wet?", Verdict, purpose="test").answer in ("yes", "no")


def test_silent_truncation_is_noticed(real, ledger):
    gateway = open_model(Settings(**real.settings() | {"context_tokens": 8192}), ledger)
    with pytest.raises(ContextError):
        gateway.ask_json("Judge.", "Water is wet, and fire is hot. " * 160, Verdict, purpose="test")

"""The single door to a model: it redacts, keeps to the caps and the deadline, and checks the reply."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from pydantic import BaseModel

from reflect import agents, markers
from reflect.config import Settings
from reflect.errors import ModelError, ModelOutputError, PausedError
from reflect.kiln.outgoing import cleared_text
from reflect.ledger import Ledger, spending
from reflect.models import framing, replies
from reflect.models.base import Blocked, Busy, ContextError, Declined, Overflow, Provider, Reply, Request
from reflect.models.endpoint import Endpoint, critic_endpoint, main_endpoint
from reflect.models.failures import excerpt
from reflect.models.prices import Tariff, estimate_tokens, tariff_of
from reflect.models.replies import Answer
from reflect.models.schemas import wire_schema
from reflect.redact import redact

Result = TypeVar("Result")
Schema = type[BaseModel] | None

_LONGEST_REPLY_TOKENS = 8192  # thinking counts too
_USUAL_REPLY_TOKENS = 800
_SPARE_TOKENS = 100  # for the chat template, and for the sentence that asks again
_CHARACTERS_A_TOKEN = 3
_RETRY_WAITS = (0.5, 2.0)
_LONGEST_WAIT = 30


@dataclass(frozen=True)
class Preview:
    system: str
    user: str
    tokens: int
    cost: float | None


def open_model(settings: Settings, ledger: Ledger) -> "Gateway | None":
    return None if settings.reviewer == "builtin" else Gateway(main_endpoint(settings), settings, ledger)


def open_critic(settings: Settings, ledger: Ledger) -> "Gateway | None":
    named = settings.eval_model or settings.eval_provider or settings.eval_command or settings.eval_preset
    if not named or settings.eval_provider == "builtin":
        return None
    return Gateway(critic_endpoint(settings), settings, ledger)


class Gateway:
    """Safe to share between threads."""

    def __init__(self, endpoint: Endpoint, settings: Settings, ledger: Ledger) -> None:
        endpoint.check()
        self.provider = endpoint.provider
        self.name = endpoint.name
        self._endpoint, self._settings, self._ledger = endpoint, settings, ledger

    @cached_property
    def _tariff(self) -> Tariff:
        """Looked up late, since the price list is slow to load and many runs make no call."""
        return tariff_of(self._endpoint)

    @property
    def _room(self) -> int:
        context = self._tariff.context_tokens
        return context - min(context // 4, _LONGEST_REPLY_TOKENS) - _SPARE_TOKENS

    def input_chars(self, system: str, schema: Schema = None) -> int:
        """How much ordinary text fits beside this system prompt and the reply. `fits` has the last word."""
        return max(0, self._room - self.preview(system, "", schema).tokens) * _CHARACTERS_A_TOKEN

    def fits(self, system: str, user: str, schema: Schema = None) -> bool:
        return self.preview(system, user, schema).tokens <= self._room

    def preview(self, system: str, user: str, schema: Schema = None) -> Preview:
        """Exactly what would be sent. Nothing is sent or recorded."""
        parts = [markers.OWN_RUN, self._sendable(system).strip()]
        if schema:
            described = json.dumps(wire_schema(schema), ensure_ascii=False, separators=(",", ":"))
            parts.append(
                f"\nReply with one JSON object and nothing else. It follows this JSON Schema:\n{described}"
            )
        system, user = "\n".join(parts), self._sendable(user)
        tokens = estimate_tokens(system) + estimate_tokens(user)
        return Preview(system, user, tokens, self.estimate_cost(tokens, 1))

    def estimate_cost(self, input_tokens: int, calls: int) -> float | None:
        """Dollars for `calls` that take `input_tokens` between them. None where we cannot see the bill."""
        if not self._tariff.priced:
            return None
        return calls * self._tariff.cost(-(-input_tokens // max(calls, 1)), _USUAL_REPLY_TOKENS)

    def ask_json(
        self, system: str, user: str, schema: type[Answer], *, purpose: str, once: bool = False
    ) -> Answer:
        """A reply that cannot be used is asked for a second time, unless `once` is set."""
        return self._ask(
            system, user, schema, purpose, lambda reply: replies.json_answer(reply, schema), once
        )

    def ask_text(self, system: str, user: str, *, purpose: str) -> str:
        return self._ask(system, user, None, purpose, replies.plain_answer, once=False)

    def resume(self) -> None:
        """End this provider's pause now, as after logging in again."""
        spending.resume(self._ledger, self.provider)

    def _sendable(self, content: str) -> str:
        content, preset = cleared_text(content), self._endpoint.preset
        if self.provider != "command" or (preset and preset.name == "llm"):
            return content
        runs_codex = any(agents.CODEX.name in os.path.basename(word) for word in self._endpoint.argv)
        return framing.without_mentions(content, skills=runs_codex)

    def _ask(
        self, system: str, user: str, schema: Schema, purpose: str, read: Callable[[str], Result], once: bool
    ) -> Result:
        request = self._request(system, user, schema)
        provider = _provider(self._endpoint)
        deadline = time.monotonic() + self._settings.timeout
        try:
            return read(self._finished(self._call(provider, request, purpose, deadline)))
        except ModelOutputError as fault:
            if once:
                raise self._unusable(fault, "") from None
            again = f"Your last reply could not be used: {excerpt(str(fault))}. Answer again, briefly."
            request = replace(request, user=f"{request.user}\n\n{self._sendable(again)}")
        try:
            return read(self._finished(self._call(provider, request, purpose, deadline)))
        except ModelOutputError as fault:
            raise self._unusable(fault, ", twice") from None

    def _unusable(self, fault: ModelOutputError, how_often: str) -> ModelOutputError:
        return ModelOutputError(
            f"The reply of {self.name} could not be used{how_often}: {excerpt(str(fault))}.",
            remedy=f"Try again, or choose a stronger {self._endpoint.setting('model')}.",
        )

    def _request(self, system: str, user: str, schema: Schema) -> Request:
        prompt, context = self.preview(system, user, schema), self._tariff.context_tokens
        if prompt.tokens > self._room:
            raise ContextError(
                f"The prompt, about {prompt.tokens:,} tokens, leaves no room for a reply in the {context:,} "
                f"that {self.name} is taken to have.",
                remedy="If it has more, set `context_tokens`.",
            )
        longest = min(context - prompt.tokens - _SPARE_TOKENS, _LONGEST_REPLY_TOKENS)
        return Request(prompt.system, prompt.user, wire_schema(schema) if schema else None, longest)

    def _call(self, provider: Provider, request: Request, purpose: str, deadline: float) -> Reply:
        account = self._open_account()
        tokens = estimate_tokens(request.system) + estimate_tokens(request.user)
        call = spending.reserve(
            self._ledger,
            self.provider,
            self.name,
            purpose,
            self._usage(tokens, _USUAL_REPLY_TOKENS),
            calls=self._settings.daily_calls,
            spend=self._settings.daily_spend,
        )
        try:
            reply = _with_retries(provider, request, deadline)
        except Declined as failure:
            spending.release(self._ledger, call)
            raise self._reported(failure, account) from None
        except TimeoutError:  # the reservation stands, since the work may well be billed
            raise ModelError(
                f"{self.name} timed out: no reply within {self._settings.timeout:g} s.",
                remedy="Try again, or raise `timeout`.",
            ) from None
        used = self._usage(reply.input_tokens or tokens, reply.output_tokens or estimate_tokens(reply.text))
        with self._ledger.transaction():
            spending.settle(self._ledger, call, used)
            spending.drop_replaced_pauses(self._ledger, account)
        return reply

    def _open_account(self) -> str:
        try:
            account = self._endpoint.account()
        except Blocked as failure:
            raise PausedError(redact(failure.cause), remedy=failure.remedy) from None
        if pause := spending.pause_of(self._ledger, account):
            raise PausedError(pause.reason, remedy=_end_of_pause(pause.until))
        return account

    def _reported(self, failure: Declined, account: str) -> ModelError:
        cause, remedy = redact(failure.cause), redact(failure.remedy)
        if isinstance(failure, Blocked) and failure.seconds:
            until = time.time() + failure.seconds
            spending.pause(self._ledger, account, until, f"{cause} {remedy}")
            return PausedError(cause, remedy=f"{remedy} {_end_of_pause(until)}")
        if isinstance(failure, Blocked):
            return PausedError(cause, remedy=remedy)
        if isinstance(failure, Overflow):
            return ContextError(cause, remedy=remedy)
        return ModelError(cause, remedy=remedy)

    def _usage(self, input_tokens: int, output_tokens: int) -> spending.Usage:
        return spending.Usage(input_tokens, output_tokens, self._tariff.cost(input_tokens, output_tokens))

    def _finished(self, reply: Reply) -> str:
        if reply.stop == "overflow":
            raise ContextError(
                f"{self.name} ran out of context, or its server truncated the prompt.",
                remedy="Set `context_tokens` to the server's real context size.",
            )
        if reply.stop == "refused":
            raise ModelError(
                f"{self.name} refused to answer.",
                remedy=f"Try again, or choose another {self._endpoint.setting('model')}.",
            )
        if reply.stop != "finished":
            raise ModelOutputError(f"it is {reply.stop}")
        return reply.text


def _provider(endpoint: Endpoint) -> Provider:
    if endpoint.provider == "anthropic":
        from reflect.models.anthropic_api import AnthropicProvider

        return AnthropicProvider(endpoint)
    if endpoint.provider == "openai":
        from reflect.models.openai_api import OpenAIProvider

        return OpenAIProvider(endpoint)
    from reflect.models.command import CommandProvider

    return CommandProvider(endpoint)


def _with_retries(provider: Provider, request: Request, deadline: float) -> Reply:
    for usual_wait in _RETRY_WAITS:
        try:
            return provider.complete(request, _left(deadline))
        except Busy as failure:
            wait = failure.seconds or usual_wait
            if wait > _LONGEST_WAIT or time.monotonic() + wait + 1 > deadline:
                raise
            time.sleep(wait)
    return provider.complete(request, _left(deadline))


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _end_of_pause(until: float) -> str:
    end = f"{datetime.fromtimestamp(until):%H:%M}"
    return f"Calls are paused until {end}, or until `reflect doctor` gets an answer."

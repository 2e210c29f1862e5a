"""What models cost, how much they take, and how many tokens a text is."""

import math
import re
from dataclasses import dataclass

from reflect.models.endpoint import Endpoint

_MILLION = 1_000_000
# Dollars for a million tokens in and out, and the context. Haiku 5.5 takes far more, but at five times the
# price past 100,000 tokens, and it counts more of them than we estimate.
_KNOWN = {
    "claude-haiku-4-5": (1.0, 5.0, 200_000),
    "claude-haiku-5-5": (0.1, 0.5, 75_000),
    "claude-sonnet-4-5": (3.0, 15.0, 200_000),
    "claude-sonnet-4-6": (3.0, 15.0, 200_000),
    "claude-opus-4-5": (5.0, 25.0, 200_000),
    "claude-opus-4-6": (5.0, 25.0, 200_000),
    "gpt-4o-mini": (0.15, 0.6, 128_000),
    "gpt-4.1-mini": (0.4, 1.6, 200_000),
    "gpt-5-mini": (0.25, 2.0, 200_000),
    "gpt-5-nano": (0.05, 0.4, 200_000),
}
_UNKNOWN_HOSTED = (5.0, 25.0, 64_000)  # priced as a large model, so that the cap errs towards stopping
_UNKNOWN_LOCAL = (0.0, 0.0, 4096)  # Ollama's default, past which it cuts the prompt without a word
_COMMAND_CONTEXT = 100_000
_LONG_PROMPT_TOKENS, _LONG_PROMPT_FACTOR = 100_000, 5
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,2}|[!-/:-@\[-`{-~]{1,2}|\s{2,8}|\n", re.ASCII)


@dataclass(frozen=True)
class Terms:
    price_in: float
    price_out: float
    context_tokens: int
    priced: bool  # false for a command, whose bill we cannot see
    dearer_when_long: bool = False

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        factor = _LONG_PROMPT_FACTOR if self.dearer_when_long and input_tokens > _LONG_PROMPT_TOKENS else 1
        return factor * (input_tokens * self.price_in + output_tokens * self.price_out) / _MILLION


def known_name(model: str) -> str | None:
    return next((name for name in _KNOWN if name in model), None)


def terms_of(endpoint: Endpoint) -> Terms:
    name = known_name(endpoint.name)
    if endpoint.provider == "command":
        price_in, price_out, context = 0.0, 0.0, _COMMAND_CONTEXT
    elif name:
        price_in, price_out, context = _KNOWN[name]
    else:
        price_in, price_out, context = _UNKNOWN_LOCAL if endpoint.is_local else _UNKNOWN_HOSTED
    own_prices = endpoint.price_in is not None or endpoint.price_out is not None
    return Terms(
        price_in if endpoint.price_in is None else endpoint.price_in,
        price_out if endpoint.price_out is None else endpoint.price_out,
        endpoint.context_tokens or context,
        priced=own_prices or endpoint.provider != "command",
        dearer_when_long=name == "claude-haiku-5-5" and not own_prices,
    )


def estimate_tokens(text: str) -> int:
    """A little high for prose and code. Outside ASCII it goes by bytes: 1.5 tokens for a CJK character."""
    other_bytes = len(text.encode("utf-8", "replace")) - len(text.encode("ascii", "ignore"))
    return _TOKEN.subn("", text)[1] + math.ceil(other_bytes / 2)

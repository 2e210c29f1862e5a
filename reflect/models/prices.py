"""What models cost, how much they take, and how many tokens a text is."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace

from reflect.models.endpoint import Endpoint

_MILLION = 1_000_000
_LARGEST_CONTEXT = 200_000  # many take more, but review a very long prompt badly
_SHARE_BELOW_TIER = 0.75  # a model may count more tokens than we estimate
# Only their makers run these, so a local server that offers one is a proxy, and the call is billed.
_HOSTED_ONLY = re.compile(r"claude-[\w.-]*\w|gpt-\d[\w.-]*|gemini-[\w.-]*\w|\bo\d\b[\w.-]*")
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,2}|[!-/:-@\[-`{-~]{1,2}|\s{2,8}|\n", re.ASCII)


@dataclass(frozen=True)
class Tariff:
    price_in: float  # dollars for a million tokens
    price_out: float
    context_tokens: int
    priced: bool = True  # false for a command whose bill we cannot see
    is_guess: bool = False
    long_prompts: "tuple[int, Tariff] | None" = None  # past so many tokens, the whole call costs more

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        if self.long_prompts and input_tokens > self.long_prompts[0]:
            return self.long_prompts[1].cost(input_tokens, output_tokens)
        return (input_tokens * self.price_in + output_tokens * self.price_out) / _MILLION


# Priced as the dearest ordinary models are, so that the cap errs towards stopping.
_UNKNOWN_HOSTED = Tariff(15, 75, 64_000, is_guess=True)
_UNKNOWN_LOCAL = Tariff(0, 0, 4096)  # Ollama's default, past which it cuts the prompt without a word
_COMMAND = Tariff(0, 0, 100_000, priced=False)


def tariff_of(endpoint: Endpoint) -> Tariff:
    """The user's own figures, else the listed ones, else a cautious default."""
    tariff = _usual_tariff(endpoint)
    if endpoint.price_in is not None:
        tariff = replace(tariff, price_in=endpoint.price_in, priced=True, is_guess=False, long_prompts=None)
    if endpoint.price_out is not None:
        tariff = replace(tariff, price_out=endpoint.price_out, priced=True, long_prompts=None)
    return replace(tariff, context_tokens=endpoint.context_tokens or tariff.context_tokens)


def is_hosted_only(model: str) -> bool:
    return bool(_HOSTED_ONLY.search(model.lower()))


def _usual_tariff(endpoint: Endpoint) -> Tariff:
    if endpoint.provider == "command":
        pays_by_key = endpoint.preset and not endpoint.preset.metered_keys
        is_priced = pays_by_key and is_hosted_only(endpoint.name)
        return (_listed(endpoint.name) if is_priced else None) or _COMMAND
    if endpoint.is_local:
        return (_listed(endpoint.name) if is_hosted_only(endpoint.name) else None) or _UNKNOWN_LOCAL
    return _listed(endpoint.name, endpoint.url) or _UNKNOWN_HOSTED


def _listed(model: str, url: str | None = None) -> Tariff | None:
    """From the list that comes with genai-prices: this server's price, or else the maker's. It is offline."""
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    def rates(price: object) -> list[tuple[int, float]]:
        if isinstance(price, TieredPrices):
            return [(0, float(price.base)), *((tier.start, float(tier.price)) for tier in price.tiers)]
        return [(0, float(str(price or 0)))]

    names = [(model, url), (model, None), *((name, None) for name in _HOSTED_ONLY.findall(model.lower()))]
    for name, server in names:
        with suppress(LookupError):
            found = calc_price(Usage(input_tokens=1), name, provider_api_url=server)
            read, written = rates(found.model_price.input_mtok), rates(found.model_price.output_mtok)
            context = min(found.model.context_window or _UNKNOWN_HOSTED.context_tokens, _LARGEST_CONTEXT)
            usual = Tariff(read[0][1], written[0][1], context)
            if len(read) == 1:
                return usual
            tier, dearest = read[1][0], Tariff(read[-1][1], written[-1][1], context)
            context = min(context, int(tier * _SHARE_BELOW_TIER))
            return replace(usual, context_tokens=context, long_prompts=(tier, dearest))
    return None


def estimate_tokens(text: str) -> int:
    """A little high for prose and code. Outside ASCII it goes by bytes: 1.5 tokens for a CJK character."""
    other_bytes = len(text.encode("utf-8", "replace")) - len(text.encode("ascii", "ignore"))
    return _TOKEN.subn("", text)[1] + math.ceil(other_bytes / 2)

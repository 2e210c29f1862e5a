"""Anthropic's Messages API, through its SDK."""

import os
from typing import Any

import anthropic
import httpx2

from reflect.errors import ModelError
from reflect.models import transport
from reflect.models.base import Blocked, Reply, Request, Stop
from reflect.models.endpoint import Endpoint
from reflect.models.failures import excerpt

_PLACEHOLDER_KEY = "local"
_STOPS: dict[str, Stop] = {
    "end_turn": "finished",
    "max_tokens": "cut off",
    "stop_sequence": "cut off",
    "pause_turn": "cut off",
    "refusal": "refused",
    "model_context_window_exceeded": "overflow",
}
_GIVE_A_KEY = (
    "Set ANTHROPIC_API_KEY, or `api_key_file` for hooks and cron, which do not see your shell's variables."
)


class AnthropicProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    def complete(self, request: Request, seconds: float) -> Reply:
        key = self._endpoint.key()
        response = transport.exchange(self._endpoint, seconds, lambda http: self._send(http, key, request))
        body = transport.document(
            self._endpoint, response, key or os.environ.get("ANTHROPIC_AUTH_TOKEN"), "content"
        )
        blocks = [
            block for block in body["content"] if isinstance(block, dict) and block.get("type") == "text"
        ]
        read = transport.count(body, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        stop = _STOPS.get(str(body.get("stop_reason")), "malformed")
        return Reply(
            "".join(str(block.get("text") or "") for block in blocks),
            "overflow" if transport.was_truncated(self._endpoint, request, read) else stop,
            read,
            transport.count(body, "output_tokens"),
        )

    def _send(self, http: httpx2.Client, key: str | None, request: Request) -> httpx2.Response:
        try:
            client = self._client(http, key)
            if not (client.api_key or client.auth_token or client.credentials):
                raise Blocked("No Anthropic key was found.", remedy=_GIVE_A_KEY)
            response = self._create(client, request, request.schema)
            if request.schema and transport.rejects_schema(response):
                return self._create(client, request, None)
            return response
        except anthropic.APIConnectionError as error:
            if isinstance(error.__cause__, ModelError):
                raise error.__cause__ from None
            raise transport.unreachable(self._endpoint, error.__cause__ or error) from None
        except anthropic.AnthropicError as error:
            raise Blocked(
                f"Cannot use the Anthropic login: {excerpt(str(error))}.", remedy="Set ANTHROPIC_API_KEY."
            ) from None

    def _client(self, http: httpx2.Client, key: str | None) -> anthropic.Anthropic:
        headers: dict[str, Any] = {}
        if self._endpoint.is_local and not key:
            key = _PLACEHOLDER_KEY
            # The SDK adds these even beside an explicit key, and they often carry a gateway's.
            custom = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").split("\n")
            headers = {line.partition(":")[0].strip(): anthropic.omit for line in custom if ":" in line}
            headers["Authorization"] = f"Bearer {key}"
        return anthropic.Anthropic(
            api_key=key,
            base_url=self._endpoint.url.removesuffix("/v1/messages").removesuffix("/v1"),
            default_headers=headers,
            http_client=http,
            timeout=http.timeout,
            max_retries=0,  # the SDK would obey any retry-after, however long
        )

    def _create(
        self, client: anthropic.Anthropic, request: Request, schema: dict[str, Any] | None
    ) -> httpx2.Response:
        """The raw response, since the SDK passes on a page of HTML as if it were a message."""
        try:
            return client.messages.with_raw_response.create(
                model=self._endpoint.name,
                max_tokens=request.max_tokens,
                system=request.system,
                messages=[{"role": "user", "content": request.user}],
                output_config={"format": {"type": "json_schema", "schema": schema}}
                if schema
                else anthropic.omit,
            ).http_response
        except anthropic.APIStatusError as error:
            return error.response

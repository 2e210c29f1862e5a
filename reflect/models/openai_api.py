"""Any server that speaks OpenAI's chat completions: Ollama, llama.cpp, LM Studio, vLLM and hosted ones."""

from typing import Any
from urllib.parse import urlsplit

import httpx2

from reflect.models import transport
from reflect.models.base import Blocked, Reply, Request, Stop
from reflect.models.endpoint import Endpoint

_ROUTE = "/chat/completions"
# Some servers name no reason. A reply that is cut off is then still caught as broken JSON.
_STOPS: dict[str, Stop] = {
    "stop": "finished",
    "eos": "finished",
    "end_turn": "finished",
    "length": "cut off",
    "content_filter": "refused",
}
_LOCAL_TEMPERATURE = 0.2  # local servers default to 0.8 or more, at which small models invent quotes


class OpenAIProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._is_openai = endpoint.host == "api.openai.com"

    def complete(self, request: Request, seconds: float) -> Reply:
        key = self._endpoint.key()
        if self._is_openai and not key:
            raise Blocked(
                "No OpenAI key was found.",
                remedy="Set OPENAI_API_KEY, or `api_key_file` for hooks and cron, or point "
                f"{self._endpoint.setting('base_url')} at a local server.",
            )
        response = transport.exchange(self._endpoint, seconds, lambda http: self._send(http, key, request))
        body = transport.document(self._endpoint, response, key, "choices")
        text, stop = _first_choice(body["choices"])
        read = transport.count(body, "prompt_tokens")
        truncated = transport.was_truncated(self._endpoint, request, read)
        return Reply(
            text, "overflow" if truncated else stop, read, transport.count(body, "completion_tokens")
        )

    def _send(self, http: httpx2.Client, key: str | None, request: Request) -> httpx2.Response:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        body = self._body(request)
        try:
            response = http.post(self._url(), headers=headers, json=body)
            if request.schema and transport.rejects_schema(response):
                del body["response_format"]
                return http.post(self._url(), headers=headers, json=body)
            return response
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise transport.unreachable(self._endpoint, error) from None

    def _url(self) -> str:
        parts = urlsplit(self._endpoint.url)
        return parts._replace(path=(parts.path.removesuffix(_ROUTE) or "/v1") + _ROUTE).geturl()

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._endpoint.name,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.user},
            ],
            "max_completion_tokens" if self._is_openai else "max_tokens": request.max_tokens,
        }
        if self._endpoint.is_local:
            body["temperature"] = _LOCAL_TEMPERATURE
        if request.schema:
            # llama.cpp ignores a schema that is not nested like this.
            described = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        return body


def _first_choice(choices: list[Any]) -> tuple[str, Stop]:
    match choices:
        case [{"message": {"refusal": str(refusal)}}, *_] if refusal:
            return refusal, "refused"
        case [{"message": dict(message)} as choice, *_]:
            content = message.get("content")
            if isinstance(content, list):
                content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
            return content if isinstance(content, str) else "", _STOPS.get(
                str(choice.get("finish_reason") or "stop"), "malformed"
            )
    return "", "malformed"

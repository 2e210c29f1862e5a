"""What the two HTTP providers share: the client, a hard time limit, and reading a failure."""

import os
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from functools import lru_cache
from typing import Any, TypeVar

import httpx2

from reflect import limits
from reflect.errors import ModelError
from reflect.models import prices
from reflect.models.base import Blocked, Busy, Declined, Overflow, Request
from reflect.models.endpoint import Endpoint, is_local_host
from reflect.models.failures import endless, excerpt, no_credit, recognised, refused_login

Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_SMALLEST_CONTEXT = 512
_LONGEST_REPLY = 16 * limits.MIB
_ABOUT_THE_BYTES_SENT = ("content-encoding", "content-length", "transfer-encoding")


class BoundedClient(httpx2.Client):
    """Raises `ModelError` for a reply that does not end, before it fills the memory."""

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        body, options["stream"] = bytearray(), True
        with closing(super().send(request, **options)) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _LONGEST_REPLY:
                    raise endless(request.url.host)
        headers = [item for item in response.headers.multi_items() if item[0] not in _ABOUT_THE_BYTES_SENT]
        return httpx2.Response(response.status_code, headers=headers, content=bytes(body), request=request)


def client_for(host: str, timeout: httpx2.Timeout) -> BoundedClient:
    """Raises `OSError` or `ValueError` if the proxy or SSL variables are wrong."""
    accept_socks_proxies()
    certificates = _ssl_context(os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR"))
    # A proxy from the environment is no way to a local server, and would see the text.
    direct = httpx2.HTTPTransport(verify=certificates) if is_local_host(host) else None
    return BoundedClient(timeout=timeout, transport=direct, verify=certificates)


def accept_socks_proxies() -> None:
    """GNOME writes a proxy as socks://, which httpx knows only as socks5://."""
    for name, value in list(os.environ.items()):
        if name.lower().endswith("_proxy") and value.startswith("socks://"):
            os.environ[name] = value.replace("socks://", "socks5://", 1)


@lru_cache(maxsize=2)
def _ssl_context(*variables: str | None) -> ssl.SSLContext:
    """Kept for as long as the variables stay the same, since loading the certificates is slow."""
    return httpx2.create_ssl_context()


def exchange(endpoint: Endpoint, seconds: float, send: Callable[[httpx2.Client], Result]) -> Result:
    """Call `send` with a client of its own. Raises `TimeoutError` after `seconds`, whatever the server does.

    The client's own limit starts again with each byte, so the wait happens on another thread.
    """
    outcome: Future[Result] = Future()
    timeout = httpx2.Timeout(seconds + 1, connect=min(seconds + 1, _CONNECT_SECONDS))

    def attempt(client: httpx2.Client) -> None:
        try:
            outcome.set_result(send(client))
        except Exception as error:
            outcome.set_exception(error)

    try:
        client = client_for(endpoint.host, timeout)
    except (OSError, ValueError, ImportError) as error:
        raise Blocked(
            f"Cannot set up HTTP: {excerpt(str(error))}.", remedy="Check the proxy and SSL variables."
        ) from None
    with client:
        threading.Thread(target=attempt, args=(client,), daemon=True).start()
        return outcome.result(seconds)


def unreachable(endpoint: Endpoint, error: BaseException) -> Busy:
    return Busy(
        f"Cannot reach {endpoint.host}: {excerpt(str(error)) or type(error).__name__}.",
        remedy=f"Check that the server is running, and {endpoint.setting('base_url')}.",
    )


def document(endpoint: Endpoint, response: httpx2.Response, key: str | None, holding: str) -> dict[str, Any]:
    """The body of a successful response, which has a list under `holding`."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        body = None
    if response.is_success and isinstance(body, dict) and isinstance(body.get(holding), list):
        return body
    error = body.get("error", body) if isinstance(body, dict) else response.text
    if isinstance(error, dict):
        parts = [str(error[field]) for field in ("message", "code", "type") if error.get(field)]
        error = " ".join([*parts[:1], *(f"({part})" for part in parts[1:])]) or error
    said = str(error).replace(key, "[redacted]") if key else str(error)
    raise _failure(endpoint, response, said)


def _failure(endpoint: Endpoint, response: httpx2.Response, said: str) -> ModelError:
    status, who = response.status_code, endpoint.host
    remedy = "Check the key, and that `api_key_env` or `api_key_file` names it."
    answered = f"{who} answered {status}: {excerpt(said) or response.reason_phrase}."
    if known := recognised(who, said, remedy):
        return known
    if status in (401, 403):
        return refused_login(who, said or response.reason_phrase, remedy)
    if status == 402:
        return no_credit(who, said or response.reason_phrase)
    if status == 413:
        return Overflow(answered, remedy="Lower `context_tokens`.")
    if status in (408, 409, 429) or status >= 500:
        wait = response.headers.get("retry-after", "")
        seconds = float(wait) if wait.isascii() and wait.replace(".", "", 1).isdigit() else 0
        state = "limiting the rate of calls" if status == 429 else "busy or failing"
        return Busy(answered, seconds, remedy=f"It is {state}; try again later.")
    check = f"Check {endpoint.setting('model')} and {endpoint.setting('base_url')}."
    if response.is_success:
        return Declined(f"{answered} That is not a reply from a model.", remedy=check)
    return Declined(answered, remedy=check)


def rejects_schema(response: httpx2.Response) -> bool:
    """Older models and some servers cannot enforce a schema. The prompt describes it as well."""
    names = ("response_format", "json_schema", "output_config", "output format", "structured output")
    return response.status_code in (400, 422) and any(name in response.text for name in names)


def count(body: dict[str, Any], *names: str) -> int | None:
    """The sum of the named figures under `usage`, if the server gave any."""
    usage = body.get("usage")
    figures = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    return sum(figure for figure in figures if isinstance(figure, int) and 0 < figure < 2**32) or None


def was_truncated(endpoint: Endpoint, request: Request, counted: int | None) -> bool:
    """Whether the server read only part of the prompt, going by the tokens that it says it read."""
    if counted is None or counted < _SMALLEST_CONTEXT // 2:
        return False
    if endpoint.provider == "anthropic" and prices.is_hosted_only(endpoint.name):
        return False  # it refuses a long prompt, and never cuts one
    prompt = f"{request.system} {request.user}"
    # A cut prompt fills the context or half of it, and contexts come in powers of two.
    at_a_boundary = any(abs(counted - 2**power) <= 4 for power in range(10, 21))
    if endpoint.is_local and at_a_boundary and prices.estimate_tokens(prompt) > 1.1 * counted:
        return True
    return len(prompt.split()) > 1.25 * counted  # no tokenizer gets by on fewer tokens than words

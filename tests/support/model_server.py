"""A scripted model on a loopback port, speaking Anthropic's and OpenAI's protocols."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_FINISH_REASONS = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}


@dataclass
class Scripted:
    """One response. `content` is the model's text or JSON; `body` replaces the whole HTTP body."""

    content: object = ""
    stop: str = "end_turn"  # in Anthropic's words; translated for the other protocol
    input_tokens: int | None = None  # a third of the prompt's bytes, unless given
    output_tokens: int = 50
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: object = None
    delay: float = 0
    drip: float = 0  # seconds between bytes


def failure(status, message="scripted failure", **options):
    body = {"type": "error", "error": {"type": "api_error", "message": message}}
    return Scripted(**{"status": status, "body": body} | options)


def prompt_of(body):
    """All the text of a request, system prompt first."""
    return "\n".join(
        filter(None, [body.get("system"), *(message["content"] for message in body["messages"])])
    )


class ModelServer:
    """Answers from the queue, then from `respond(body)`, and with neither fails the request with a 400."""

    def __init__(self):
        self.requests, self.headers, self.paths = [], [], []
        self.respond = None
        self._queue = deque()
        self._lock = threading.Lock()
        self.closing = threading.Event()

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def prompts(self):
        return [prompt_of(body) for body in self.requests]

    def reply(self, *contents, times=1, **options):
        """Queue a reply for each text or JSON value. The options are those of `Scripted`."""
        self._queue.extend([Scripted(content, **options) for content in contents or [""]] * times)

    def fail(self, status, message="scripted failure", *, times=1, **options):
        """Queue an HTTP error. A 429 or 5xx is tried three times, so failing a call takes `times=3`."""
        options.setdefault("headers", {"retry-after": "0.01"})
        self._queue.extend([failure(status, message, **options)] * times)

    def settings(self, provider="anthropic"):
        if provider == "anthropic":
            return {"provider": provider, "model": "claude-haiku-4-5", "base_url": self.url}
        return {
            "provider": provider,
            "model": "scripted",
            "base_url": f"{self.url}/v1",
            "context_tokens": 32768,
        }

    def env(self, provider="anthropic"):
        return {f"REFLECT_{key.upper()}": str(value) for key, value in self.settings(provider).items()}

    def answer(self, path, headers, body):
        with self._lock:
            self.requests.append(body)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            self.paths.append(path)
            if path not in ("/v1/messages", "/v1/chat/completions"):
                return failure(404, f"no route {path}")
            if self._queue:
                return self._queue.popleft()
        reply = self.respond(body) if self.respond else failure(400, "the test scripted no reply")
        return reply if isinstance(reply, Scripted) else Scripted(reply)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        script = self.server.script
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = script.answer(self.path, self.headers, request)
        body = _envelope(self.path, request, reply) if reply.body is None else reply.body
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        kind = "text/html" if isinstance(body, str) else "application/json"
        script.closing.wait(reply.delay)
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"Content-Type": kind, "Content-Length": len(data), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            step = 1 if reply.drip else max(len(data), 1)
            for start in range(0, len(data), step):
                self.wfile.write(data[start : start + step])
                script.closing.wait(reply.drip)

    def log_message(self, *_):
        pass


def _envelope(path, request, reply):
    text = reply.content if isinstance(reply.content, str) else json.dumps(reply.content)
    read = reply.input_tokens or len(prompt_of(request).encode()) // 3
    if path == "/v1/messages":
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [
                {"type": "thinking", "thinking": "[]", "signature": ""},
                {"type": "text", "text": text},
            ],
            "stop_reason": reply.stop,
            "usage": {"input_tokens": read, "output_tokens": reply.output_tokens},
        }
    message = {"role": "assistant", "content": text}
    return {
        "choices": [
            {"index": 0, "message": message, "finish_reason": _FINISH_REASONS.get(reply.stop, reply.stop)}
        ],
        "usage": {"prompt_tokens": read, "completion_tokens": reply.output_tokens},
    }

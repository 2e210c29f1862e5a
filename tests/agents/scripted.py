"""A scripted model for the agents' own programs. It streams four protocols and keeps every request."""

import json
import threading
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Call:
    """A tool call. Codex's `exec` takes text, and every other tool an object."""

    name: str
    arguments: object


class ScriptedModel:
    """A request that offers tools gets the next step: a `Call` or a text. Any other gets `otherwise`."""

    def __init__(self):
        self.requests = []  # every body
        self.turns = []  # those that offered tools
        self.steps = deque()
        self.otherwise = "Done."

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, body):
        self.requests.append(body)
        if not body.get("tools") and "additional_tools" not in json.dumps(body.get("input")):
            return self.otherwise
        self.turns.append(body)
        return self.steps.popleft() if self.steps else self.otherwise


def text_of(value):
    """Every string in a request, a line each."""
    if isinstance(value, dict | list):
        return "\n".join(filter(None, map(text_of, value.values() if isinstance(value, dict) else value)))
    return value if isinstance(value, str) else ""


def _anthropic(step):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step.name, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step):
    name = uuid.uuid4().hex
    if not isinstance(step, Call):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": name, "name": step.name, "input": step.arguments}
    else:
        namespace, _, tool = step.name.rpartition(".")
        item = {
            "type": "function_call",
            "call_id": name,
            "name": tool,
            "arguments": json.dumps(step.arguments),
        }
        item |= {"namespace": namespace} if namespace else {}
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item | {"id": f"item_{name}"}},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def _chat(step):
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
        delta, stop = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, stop = {"content": step}, "stop"
    chunk = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    usage = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": None}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
    ]


def _gemini(step):
    is_call = isinstance(step, Call)
    part = {"functionCall": {"name": step.name, "args": step.arguments}} if is_call else {"text": step}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


_STREAMS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":streamGenerateContent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path, model = self.path.partition("?")[0], self.server.model
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        stream = next((stream for ending, stream in _STREAMS.items() if path.endswith(ending)), None)
        if stream:
            self._send(
                200, "text/event-stream", "".join(map(_framed, stream(model.answer(json.loads(body)))))
            )
        elif path.endswith(":generateContent"):
            self._send(200, "application/json", json.dumps(_gemini(model.answer(json.loads(body)))[0]))
        else:
            self.do_GET()

    def do_GET(self):
        self._send(404, "application/json", "{}")

    def _send(self, status, kind, text):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _framed(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"

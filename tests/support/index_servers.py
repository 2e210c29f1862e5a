"""Servers on loopback for the index's tests: a real Chroma, a model mirror and an embedding endpoint."""

import json
import socket
import subprocess
import sys
import threading
import zlib
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.command import eventually


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def chroma_server(folder):
    port = free_port()
    command = [Path(sys.executable).with_name("chroma"), "run", "--path", folder, "--host", "127.0.0.1"]
    process = subprocess.Popen(
        [*command, "--port", str(port)], cwd=folder, env={"HOME": str(folder)}, stdout=subprocess.DEVNULL
    )

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listening)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


@contextmanager
def model_mirror(folder):
    """Serves `folder` as any model on the hub. Like real mirrors, it gives a bare 404 for a missing file."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_MirrorHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _MirrorHandler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(path.split("/", 5)[-1])  # /owner/name/resolve/revision/file

    def end_headers(self):
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{zlib.crc32(self.translate_path(self.path).encode())}"')
        super().end_headers()

    def log_message(self, *_):
        pass


class EmbeddingServer(ThreadingHTTPServer):
    """Embeds a text as its bag of words. `failures` come first; a closed `gate` holds `slow` texts back."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.texts, self.keys, self.failures, self.width = [], [], [], 64
        self.slow, self.gate, self.holding = "", threading.Event(), threading.Event()
        self.gate.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.gate.set()
        self.shutdown()
        self.server_close()

    def vector(self, text):
        vector = [0.0] * self.width
        for word in text.lower().split():
            vector[zlib.crc32(word.strip(".,").encode()) % self.width] += 1
        return vector


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        server.texts += texts
        server.keys.append(self.headers["Authorization"])
        if not server.gate.is_set() and any(server.slow in text for text in texts):
            server.holding.set()
            server.gate.wait()
        rows = [{"index": number, "embedding": server.vector(text)} for number, text in enumerate(texts)]
        status, body = server.failures.pop(0) if server.failures else (200, json.dumps({"data": rows[::-1]}))
        self.send_response(status if self.path == "/v1/embeddings" else 404)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass

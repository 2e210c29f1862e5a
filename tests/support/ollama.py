"""A real Ollama on a loopback port, serving a tiny model. Tests that use it are skipped unless it is named.

OLLAMA_BINARY is the program. OLLAMA_MODELS, if set, is a folder that keeps the imported model between runs.
"""

import json
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.command import eventually

MODEL = "smollm2-135m"
REVIEWER = "smollm2-360m-primed"
_REPOSITORIES = {
    MODEL: "HuggingFaceTB/SmolLM2-135M-Instruct",
    REVIEWER: "HuggingFaceTB/SmolLM2-360M-Instruct",
}
# Ollama drops the schema on Anthropic's route, and a model this small keeps to it only after an example.
_RULE = "Stop indenting with tabs. We always use four spaces."
_ANSWER = {"proposals": [{"quotes": [_RULE], "title": "Indent with spaces", "lesson": _RULE}]}
_PRIMING = f'''\
PARAMETER temperature 0
MESSAGE user """<session>
PERSON: Tidy the parser.
AGENT: Done.

PERSON: {_RULE}
AGENT: Done.
</session>"""
MESSAGE assistant """{json.dumps(_ANSWER)}"""
'''
_MODELFILE = '''\
FROM {folder}
TEMPLATE """{{{{ if .System }}}}<|im_start|>system
{{{{ .System }}}}<|im_end|>
{{{{ end }}}}{{{{ range .Messages }}}}{{{{ if ne .Role "system" }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


@dataclass(frozen=True)
class Ollama:
    url: str
    model: str
    context_tokens: int

    def settings(self, provider="openai"):
        return {
            "provider": provider,
            "model": self.model,
            "base_url": self.url,
            "context_tokens": self.context_tokens,
        }

    def env(self, provider="openai"):
        return {f"REFLECT_{key.upper()}": str(value) for key, value in self.settings(provider).items()}


@contextmanager
def ollama(context_tokens=8192, model=MODEL):
    binary = os.environ.get("OLLAMA_BINARY") or pytest.skip(
        "set OLLAMA_BINARY to test with a real model server"
    )
    port = _free_port()
    with tempfile.TemporaryDirectory(prefix="ollama-") as home:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_MODELS": os.environ.get("OLLAMA_MODELS") or f"{home}/models",
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_CONTEXT_LENGTH": str(context_tokens),
        }
        quiet = {"env": env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([binary, "serve"], start_new_session=True, **quiet) as server:
            try:
                eventually(lambda: _listens(port))
                if subprocess.run([binary, "show", model], **quiet).returncode:
                    create = [binary, "create", model, "-q", "q8_0", "-f", _modelfile(home, model)]
                    subprocess.run(create, check=True, **quiet)
                yield Ollama(f"http://127.0.0.1:{port}", model, context_tokens)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(server.pid, signal.SIGKILL)


def _modelfile(home, model):
    from huggingface_hub import hf_hub_download

    folder = Path(home, "weights")
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        hf_hub_download(_REPOSITORIES[model], name, local_dir=folder)
    path = Path(home, "Modelfile")
    path.write_text(_MODELFILE.format(folder=folder) + (_PRIMING if model == REVIEWER else ""))
    return path


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

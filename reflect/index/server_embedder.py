"""Text to unit vectors, from an OpenAI-compatible server."""

import os
import time
from collections.abc import Sequence
from urllib.parse import urlsplit

import httpx2
import numpy as np

from reflect.errors import EmbedderError, ModelError
from reflect.index.local_embedder import Vectors, unit
from reflect.kiln.outgoing import cleared_text
from reflect.models.transport import client_for
from reflect.redact import redact
from reflect.text import clip, squeeze

_BATCH = 32
_PAUSES = (0.5, 2)  # before asking a busy server again
_TIMEOUT = httpx2.Timeout(60, connect=4)


class EndpointEmbedder:
    def __init__(self, name: str, url: str, key_variable: str | None) -> None:
        self.name = name
        self._key = os.environ.get(key_variable or "", "").strip()
        if key_variable and not self._key:
            raise EmbedderError(
                f"`embedder_key_env` names {key_variable}, which is not set.", remedy="Export it."
            )
        base = url.rstrip("/").removesuffix("/embeddings")
        self._url = f"{base}/v1/embeddings" if base.count("/") == 2 else f"{base}/embeddings"
        try:
            self._client = client_for(urlsplit(url).hostname or "", _TIMEOUT)
        except (OSError, ValueError) as error:
            raise self._failure(f"a proxy or SSL variable is wrong: {error}") from error

    def embed(self, texts: Sequence[str]) -> Vectors:
        safe = [cleared_text(text).strip() or "." for text in texts]  # servers refuse an empty text
        batches = [self._embed_batch(safe[start : start + _BATCH]) for start in range(0, len(safe), _BATCH)]
        return np.array([unit(vector) for batch in batches for vector in batch], dtype=np.float32)

    def _embed_batch(self, texts: list[str]) -> Vectors:
        response = self._post(texts)
        for pause in _PAUSES:
            if response.status_code == 429 or response.is_server_error:
                time.sleep(pause)
                response = self._post(texts)
        if not response.is_success:
            raise self._failure(f"it answered {response.status_code} {response.text}")
        try:
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self._failure("its answer holds no embeddings") from None
        if (
            vectors.ndim != 2
            or len(vectors) != len(texts)
            or not (vectors.size and np.isfinite(vectors).all())
        ):
            raise self._failure("it did not answer with one vector for each text")
        return vectors

    def _post(self, texts: list[str]) -> httpx2.Response:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        body = {"model": self.name, "input": texts, "encoding_format": "float"}
        try:
            return self._client.post(self._url, json=body, headers=headers)
        except (httpx2.HTTPError, httpx2.InvalidURL, ModelError, ValueError) as error:
            raise self._failure(str(error) or type(error).__name__) from error

    def _failure(self, cause: str) -> EmbedderError:
        cause = clip(squeeze(cause.replace(self._key, "…") if self._key else cause), 200).rstrip(".")
        return EmbedderError(
            redact(f"Cannot embed with {self.name} at {self._url}: {cause}."),
            remedy="Check `embedder`, `embedder_url` and the key.",
        )

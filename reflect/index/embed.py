"""Text to unit vectors, with a local ONNX model."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reflect.config import DEFAULT_EMBEDDER
from reflect.errors import EmbedderError

Vectors = NDArray[np.float32]
_MAX_TOKENS = 256


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit-length row for each text."""


class OnnxEmbedder:
    def __init__(self, name: str) -> None:
        import onnxruntime
        import tokenizers

        self.name = name
        tokenizer = tokenizers.Tokenizer.from_file(_model_file(name, "tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(_model_file(name, "onnx/model_quantized.onnx"), options)

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One text a run: a quantised model scales by the whole batch, so company would change a vector.
        return np.array([self._embed_one(text) for text in texts], dtype=np.float32)

    def _embed_one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.float32(np.linalg.norm(mean))


@cache
def local_embedder(name: str = DEFAULT_EMBEDDER) -> Embedder:
    return OnnxEmbedder(name)


def _model_file(name: str, file: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    try:
        return cached if isinstance(cached, str) else hf_hub_download(name, file)
    except OSError as error:
        raise EmbedderError(
            f"Cannot download the embedding model {name}. Go online and try again."
        ) from error

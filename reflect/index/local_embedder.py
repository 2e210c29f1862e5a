"""Text to unit vectors, with a local ONNX model."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reflect.config import DEFAULT_EMBEDDER
from reflect.errors import EmbedderError
from reflect.index.model_files import ModelFiles, find_model
from reflect.text import clip, squeeze

# Unless this is set before it loads, onnxruntime makes a device id and reports usage to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Vectors = NDArray[np.float32]
_MAX_TOKENS = 256
_THREADS = min(os.cpu_count() or 1, 8)
_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
}


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit-length row for each text."""


class OnnxEmbedder:
    def __init__(self, name: str) -> None:
        """`name` is a model on the Hugging Face hub, or an absolute path to a folder."""
        self.name = name
        model = find_model(name)
        try:
            self._load(model)
        except Exception as error:  # neither library has a base class for its errors
            raise self._failure(error) from error

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One text a run: a quantised model scales by the whole batch, so company would change a vector."""
        try:
            order = sorted(set(texts), key=len, reverse=True)  # so that the threads finish together
            # The threads are this call's own, so that a prompt never queues behind indexing.
            with ThreadPoolExecutor(_THREADS) as threads:
                later = threads.map(self._embed_one, order[1:])
                rows = [*map(self._embed_one, order[:1]), *later]  # starting a thread is slow beside a prompt
                vectors = dict(zip(order, rows, strict=True))
            return np.array([vectors[text] for text in texts], dtype=np.float32)
        except Exception as error:
            raise self._failure(error) from error

    def _load(self, model: ModelFiles) -> None:
        import onnxruntime
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(model.tokenizer)
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a core for each text is faster than all cores on one
        self._session = onnxruntime.InferenceSession(model.weights, options, ["CPUExecutionProvider"])
        self._pool = _POOLINGS[model.pooling]
        self._inputs = {
            needed.name: np.int32 if "int32" in needed.type else np.int64
            for needed in self._session.get_inputs()
        }
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def _embed_one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids])
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.shape[1])[None],
        }
        inputs = {name: known[name].astype(kind) for name, kind in self._inputs.items()}
        output = self._session.run([self._output], inputs)[0][0]
        return unit(output if output.ndim == 1 else self._pool(output))

    def _failure(self, error: Exception) -> EmbedderError:
        return EmbedderError(
            f"Cannot run the embedding model {self.name}: {clip(squeeze(str(error)), 200).rstrip('.')}.",
            remedy="Delete it and fetch it again, or set `embedder` to another.",
        )


@cache
def local_embedder(name: str = DEFAULT_EMBEDDER) -> Embedder:
    return OnnxEmbedder(name)


def unit(vector: Vectors) -> Vectors:
    scaled: Vectors = vector / np.float32(np.linalg.norm(vector) or 1)
    return scaled

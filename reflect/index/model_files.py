"""Finding an ONNX embedding model's files: in a folder, in the hub's cache, or by downloading them."""

import json
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reflect import text
from reflect.errors import EmbedderError

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZERS = ("tokenizer.json", "onnx/tokenizer.json")
_POOLING = "1_Pooling/config.json"
_POOLING_FLAGS = {"cls_token": "cls", "max_tokens": "max", "lasttoken": "lasttoken"}
_PROBE_SECONDS = 4


@dataclass(frozen=True)
class ModelFiles:
    weights: str
    tokenizer: str
    pooling: str  # mean, cls, max or lasttoken


def find_model(name: str) -> ModelFiles:
    if os.path.isabs(name):
        found = _gather(lambda file: str(Path(name, file)) if os.path.isfile(Path(name, file)) else None)
    else:
        found = _from_hub(name)
    if found is None:
        raise EmbedderError(
            f"Cannot find the embedding model {name}: it needs tokenizer.json, and model.onnx or "
            "onnx/model.onnx.",
            remedy="Set `embedder` to an ONNX model's name or folder.",
        )
    return found


def _gather(locate: Callable[[str], str | None]) -> ModelFiles | None:
    """The weights come last, so that having them means that a download was complete."""
    tokenizer = next(filter(None, map(locate, _TOKENIZERS)), None)
    if tokenizer is None:
        return None
    pooling = _pooling(locate(_POOLING))
    for file in _WEIGHTS:
        locate(f"{file}_data")  # large models keep their tensors beside the graph
        if weights := locate(file):
            return ModelFiles(weights, tokenizer, pooling)
    return None


def _pooling(path: str | None) -> str:
    if path is None:
        return "mean"
    try:
        config = dict(json.loads(text.decode(Path(path).read_bytes())))
    except (OSError, ValueError, TypeError) as error:
        raise EmbedderError(f"Cannot read {path}: {error}.", remedy="Correct it, or delete it.") from error
    for flag, mode in _POOLING_FLAGS.items():
        if config.get(f"pooling_mode_{flag}") or config.get("pooling_mode") == mode:
            return mode
    return "mean"


def _from_hub(name: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import OfflineModeIsEnabled

    def cached(file: str) -> str | None:
        path = try_to_load_from_cache(name, file)
        return path if isinstance(path, str) else None

    try:
        return _gather(cached) or _download(name)
    except EmbedderError:
        raise
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's
        said = "HF_HUB_OFFLINE is set" if isinstance(error, OfflineModeIsEnabled) else str(error)
        cause = text.clip(text.squeeze(said.partition("\n")[0]), 120).rstrip(".")
        raise EmbedderError(
            f"Cannot download the embedding model {name} ({cause or type(error).__name__}).",
            remedy="Go online, check `embedder` and run `reflect index`.",
        ) from error


def _download(name: str) -> ModelFiles | None:
    from huggingface_hub import hf_hub_download

    from reflect.models.transport import accept_socks_proxies

    accept_socks_proxies()
    if not any(_is_on_hub(name, file) for file in _TOKENIZERS):
        return None
    # With no logging set up, Python prints a warning's bare text on stderr.
    logging.getLogger("reflect").warning("Downloading the embedding model %s. This happens once.", name)
    return _gather(lambda file: hf_hub_download(name, file) if _is_on_hub(name, file) else None)


def _is_on_hub(name: str, file: str) -> bool:
    """Asks once. A download retries for half a minute before it admits to being offline."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    patience = float(os.environ.get("HF_HUB_ETAG_TIMEOUT") or _PROBE_SECONDS)
    try:
        get_hf_file_metadata(hf_hub_url(name, file), timeout=patience)
    except HfHubHTTPError as error:
        if error.response.status_code in (403, 404):  # a mirror's answer lacks the hub's own error code
            return False
        raise
    return True

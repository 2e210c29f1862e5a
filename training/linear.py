"""Readings as a matrix, and fitted coefficients in the form that the package loads."""

import pickle
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer

from reflect.index.local_embedder import Vectors, local_embedder
from reflect.review.builtin.classifier import trait_key
from reflect.review.builtin.features import Reading

Weights = dict[str, np.ndarray]


class CachedEmbedder:
    """Embedding takes most of a run, so the vectors can be kept in a file of your own between runs."""

    name = "cached"

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._vectors = pickle.loads(path.read_bytes()) if path and path.exists() else {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        if new := [text for text in texts if text not in self._vectors]:
            self._vectors.update(zip(new, local_embedder().embed(new), strict=True))
        return np.array([self._vectors[text] for text in texts], dtype=np.float32)

    def save(self) -> None:
        if self._path:
            self._path.write_bytes(pickle.dumps(self._vectors))


def shared_traits(readings: Iterable[Reading], sources: Iterable[Hashable]) -> set[str]:
    """Those found in two sources or more, so that nothing is learned of one owner's own words."""
    found_in = defaultdict(set)
    for reading, source in zip(readings, sources, strict=True):
        for trait in reading.traits:
            found_in[trait].add(source)
    return {trait for trait, places in found_in.items() if len(places) > 1}


class Columns:
    """The embedding, then the traits. A larger scale is a weaker penalty on that kind of column."""

    def __init__(self, traits: Iterable[str], scales: dict[str, float]) -> None:
        self._traits = sorted({trait_key(trait): trait for trait in sorted(traits)}.values())
        self._vectorizer = DictVectorizer(dtype=np.float32).fit([dict.fromkeys(self._traits, 1)])
        self._vector_scale = scales["vector"]
        self._scales = np.array([scales[trait.partition(":")[0]] for trait in self._traits], dtype=np.float32)

    def matrix(self, readings: Sequence[Reading]) -> sparse.csr_matrix:
        vectors = np.array([reading.vector for reading in readings]) * self._vector_scale
        traits = self._vectorizer.transform(reading.traits for reading in readings).multiply(self._scales)
        return sparse.hstack([vectors, traits], format="csr", dtype=np.float32)

    def weights(self, name: str, outputs: Sequence[str], rows: np.ndarray, bias: np.ndarray) -> Weights:
        """`rows` holds the coefficients of each output."""
        by_vector, by_trait = np.split(rows.T, [-len(self._traits)])
        return {
            f"{name}_outputs": np.array(outputs),
            f"{name}_keys": np.array([trait_key(trait) for trait in self._traits], dtype=np.uint32),
            f"{name}_by_vector": (by_vector * self._vector_scale).astype(np.float16),
            f"{name}_by_trait": (by_trait * self._scales[:, None]).astype(np.float16),
            f"{name}_bias": np.asarray(bias, dtype=np.float32),
        }

"""Train the built-in reviewer: python -m training.train"""

from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from reflect.index.embed import local_embedder
from reflect.review.builtin.classifier import TYPES
from reflect.review.builtin.features import read_turn
from training.examples import load_examples

WEIGHTS = Path(__file__).parents[1] / "reflect" / "review" / "builtin" / "weights.npz"


def main():
    examples = load_examples()
    readings = [r for e in examples for r in read_turn(e.sentences, e.context, local_embedder())]
    labels = np.array([label for example in examples for label in example.labels])
    counts = Counter(trait for reading in readings for trait in reading.traits)
    traits = sorted(trait for trait, count in counts.items() if count > 1)
    present = sparse.csr_matrix([[0.3 * (trait in r.traits) for trait in traits] for r in readings])
    inputs = sparse.hstack([np.array([[*r.vector, *r.form] for r in readings]), present]).tocsr()
    targets = [np.isin(labels, TYPES), labels == "reason", labels == "", *(labels == name for name in TYPES)]
    models = [LogisticRegression(C=3, max_iter=500).fit(inputs, target) for target in targets]
    columns = np.array([model.coef_[0] for model in models]).T
    np.savez_compressed(
        WEIGHTS,
        traits=np.frombuffer("\n".join(traits).encode(), dtype=np.uint8),
        by_vector=columns[:768].astype(np.float16),
        by_trait=(0.3 * columns[768:]).astype(np.float16),
        bias=np.array([model.intercept_[0] for model in models]),
    )


if __name__ == "__main__":
    main()

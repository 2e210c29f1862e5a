"""Query latency and memory of a warm watcher, beside plain Chroma with the same vectors and embedder.

    python bench/latency.py --notes 2000 20000 100000 [--keep FOLDER]

The notes' vectors are generated; queries are embedded for real, and each is new. The plain side is a process
that embeds a query and asks a Chroma collection for ten documents, with no keywords, filters or socket.
Building the largest kiln takes many minutes, so --keep leaves each in FOLDER for the next run.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from generated import REFLECT, scratch_kiln, sentence, write_notes

from reflect import wire
from reflect.index.local import Index
from reflect.index.local_embedder import local_embedder
from reflect.retrieval import client as index
from reflect.retrieval import remote

PLAIN = """
import sys, time
from reflect.index.local_embedder import local_embedder
import chromadb
collection = chromadb.PersistentClient(sys.argv[1]).get_collection("plain")
for line in sys.stdin:
    start = time.perf_counter()
    collection.query(query_embeddings=local_embedder().embed([line]), n_results=10)
    print(time.perf_counter() - start, flush=True)
"""


class Generated:
    """Vectors scattered around real ones, since uniform noise is unlike any embedder's output."""

    def __init__(self):
        words = random.Random(0)
        self.centres = local_embedder().embed([sentence(words, 40) for _ in range(200)])
        self.rng = np.random.default_rng(0)
        self.texts, self.vectors = [], []

    def embed(self, texts):
        vectors = self.rng.choice(self.centres, len(texts))
        vectors += self.rng.normal(0, 0.03, vectors.shape).astype(np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        self.texts += texts
        self.vectors += list(vectors)
        return vectors


def fill(kiln, plain_folder):
    import chromadb

    generated = Generated()
    with Index(kiln) as opened:
        opened.embeddings._embedder = generated
        opened.catch_up()
    with chromadb.PersistentClient(plain_folder) as client:
        collection = client.create_collection("plain", configuration={"hnsw": {"space": "cosine"}})
        for start in range(0, len(generated.texts), 5000):
            texts, vectors = generated.texts[start : start + 5000], generated.vectors[start : start + 5000]
            collection.add([str(start + row) for row in range(len(texts))], vectors, documents=texts)


def timed(function, *arguments):
    start = time.perf_counter()
    answer = function(*arguments)
    if not answer or (isinstance(answer, dict) and "error" in answer):
        sys.exit(f"The watcher answered {answer}")
    return time.perf_counter() - start


def resident_mib(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) // 1024


def measure(kiln, plain, queries):
    rng = random.Random()  # a kept kiln has cached the vectors of earlier runs' queries
    times = {"plain": [], "search": [], "prompt": []}
    for turn in range(queries + 3):
        plain.stdin.write(sentence(rng) + "\n")
        plain.stdin.flush()
        times["plain"].append(json.loads(plain.stdout.readline()))
        times["search"].append(timed(index.search, kiln, sentence(rng)))
        request = {"op": "prompt", "prompt": sentence(rng), "cwd": str(kiln.root), "session": str(turn)}
        times["prompt"].append(timed(wire.ask, str(kiln.root), request, 30))
    return {name: [1000 * seconds for seconds in taken[3:]] for name, taken in times.items()}


def compare(notes, queries, keep):
    with scratch_kiln(keep and keep / str(notes)) as kiln:
        folder, built = str(kiln.root.with_name("plain")), kiln.root.with_name("built")
        if not built.exists():
            write_notes(kiln, notes)
            fill(kiln, folder)
            built.touch()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with (
            subprocess.Popen([REFLECT, "watch"], stderr=subprocess.DEVNULL) as watching,
            subprocess.Popen([sys.executable, "-c", PLAIN, folder], cwd=kiln.root, **pipes) as plain,
        ):
            try:
                while not (remote.ping(kiln) or {}).get("warm") and watching.poll() is None:
                    time.sleep(0.2)
                times = measure(kiln, plain, queries)
                memory = f"watcher_mib={resident_mib(watching)} plain_mib={resident_mib(plain)}"
            finally:
                watching.terminate()
    figures = [
        f"{name}_ms={statistics.median(taken):.1f} {name}_p95_ms={statistics.quantiles(taken, n=20)[-1]:.1f}"
        for name, taken in times.items()
    ]
    floor = statistics.median(times["plain"])
    ratios = [f"{name}_ratio={statistics.median(times[name]) / floor:.2f}" for name in ("search", "prompt")]
    print(f"notes={notes}", *ratios, *figures, memory, flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--notes", type=int, nargs="+", default=[2000, 20000, 100000])
    parser.add_argument("--queries", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="build the kilns in this folder, or use those in it")
    arguments = parser.parse_args()
    for notes in arguments.notes:
        compare(notes, arguments.queries, arguments.keep and arguments.keep.resolve())


if __name__ == "__main__":
    main()

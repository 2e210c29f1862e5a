"""One search from the command line, start to end, beside a plain Chroma script and memsearch.

    python bench/peers.py --memsearch PATH_TO_MEMSEARCH

All three get the same notes and the same embedding model. Install `memsearch[onnx]` and `tokenizers<1` in an
environment of their own. Ratios are to `python -c "import json, socket"` in the same round.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time

from generated import REFLECT, scratch_kiln, sentence, write_notes
from huggingface_hub import hf_hub_download

from reflect.config import DEFAULT_EMBEDDER
from reflect.retrieval import remote

PLAIN = """
import pathlib, sys
from reflect.index.local_embedder import local_embedder
import chromadb
collection = chromadb.PersistentClient("plain").get_or_create_collection("notes", embedding_function=None)
if not collection.count():
    texts = {str(path): path.read_text() for path in pathlib.Path("kiln").rglob("*.md")}
    collection.add(list(texts), local_embedder().embed(list(texts.values())), documents=list(texts.values()))
print(collection.query(query_embeddings=local_embedder().embed(sys.argv[1:]), n_results=10)["ids"])
"""


def seconds(command, query):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": query, "cwd": os.getcwd(), "prompt": query}
    start = time.perf_counter()
    subprocess.run([*command, query], input=json.dumps(event), text=True, check=True, capture_output=True)
    return time.perf_counter() - start


def report(name, command, rng, rounds=8):
    floor = [sys.executable, "-c", "import json, socket"]
    pairs = [(seconds(floor, ""), seconds(command, sentence(rng))) for _ in range(rounds)][1:]
    ratio = statistics.median(taken / least for least, taken in pairs)
    print(f"{name}: {1000 * statistics.median(taken for _, taken in pairs):.0f} ms, ratio {ratio:.1f}")


def memsearch_command(program, scratch):
    """memsearch looks for the model at the top of a cached repository, so it gets a copy laid out so."""
    repository = scratch / "hub/models--local--minilm"
    (snapshot := repository / "snapshots" / ("0" * 40)).mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(snapshot.name)
    for file in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(hf_hub_download(DEFAULT_EMBEDDER, file), snapshot / os.path.basename(file))
    start = ["env", f"HF_HUB_CACHE={scratch}/hub", "HF_HUB_OFFLINE=1", "ORT_DISABLE_TELEMETRY=1", program]
    options = ["--provider", "onnx", "--model", "local/minilm"]
    subprocess.run([*start, "index", *options, "kiln"], check=True, capture_output=True)
    return [*start, "search", *options, "--top-k", "10"]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--memsearch", type=os.path.abspath, help="the program; without it, it is left out")
    parser.add_argument("--notes", type=int, default=500)
    options, rng = parser.parse_args(), random.Random(1)
    with scratch_kiln() as kiln:
        os.chdir(kiln.root.parent)
        write_notes(kiln, options.notes)
        subprocess.run([REFLECT, "index"], check=True, capture_output=True)
        report("reflect search, no watcher", [REFLECT, "search"], rng)
        with subprocess.Popen([REFLECT, "watch"], stderr=subprocess.DEVNULL) as watching:
            try:
                while not (remote.ping(kiln) or {}).get("ready") and watching.poll() is None:
                    time.sleep(0.2)
                report("reflect search, watcher", [REFLECT, "search"], rng)
                report("reflect hook, watcher", [REFLECT, "hook", "claude-code"], rng)
            finally:
                watching.terminate()
        report("plain Chroma", [sys.executable, "-c", PLAIN], rng)
        if options.memsearch:
            report("memsearch", memsearch_command(options.memsearch, kiln.root.parent), rng)


if __name__ == "__main__":
    main()

"""How fast a first index is, as a share of the bare embedder's rate, and its peak memory at two sizes.

    python bench/indexing.py --notes 2000

The bare embedder gets the same passages, in a process of its own, before and after each index. Both sides
are timed from the process's start to its end, and the figures are means over the rounds.

A shared machine's speed drifts between processes. `embedding_share`, the part of the index's own time that it
spends in the embedder, does not suffer from that.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time

from generated import scratch_kiln, write_notes

from reflect.index.chunk import chunks
from reflect.kiln.notes import read_note, walk_notes

BARE = """
import json, sys
from reflect.index.local_embedder import local_embedder
local_embedder().embed([json.loads(line) for line in open(sys.argv[1])])
"""
TIMED_INDEX = """
import sys, time
from reflect.__main__ import main
from reflect.index.local_embedder import OnnxEmbedder
log, embed = open(sys.argv.pop(), "a", buffering=1), OnnxEmbedder.embed
def timed(*arguments):
    start = time.perf_counter()
    vectors = embed(*arguments)
    print(time.perf_counter() - start, file=log)
    return vectors
OnnxEmbedder.embed = timed
main()
"""


def measured(*command):
    """Seconds, CPU seconds and peak MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def compare(notes, rounds):
    with scratch_kiln() as kiln:
        write_notes(kiln, notes)
        passages, log = kiln.root.with_name("passages.jsonl"), kiln.root.with_name("batches.txt")
        with passages.open("w") as lines:
            for path, _ in walk_notes(kiln.root):
                lines.writelines(json.dumps(text) + "\n" for text in chunks(read_note(kiln.root, path)))
        count = len(passages.read_text().splitlines())
        bare, indexed = [measured(sys.executable, "-c", BARE, passages)], []
        for _ in range(rounds):
            shutil.rmtree(kiln.cache_folder, ignore_errors=True)
            indexed.append(measured(sys.executable, "-c", TIMED_INDEX, "index", log))
            bare.append(measured(sys.executable, "-c", BARE, passages))
        embedding = sum(map(float, log.read_text().split())) / rounds
    seconds, cpu, peak = map(statistics.mean, zip(*indexed, strict=True))
    bare_seconds, bare_cpu, bare_peak = map(statistics.mean, zip(*bare, strict=True))
    print(
        f"notes={notes} passages={count} bare_per_second={count / bare_seconds:.1f}",
        f"index_per_second={count / seconds:.1f} rate={bare_seconds / seconds:.2f}",
        f"embedding_share={embedding / seconds:.2f}",
        f"cpu_rate={bare_cpu / cpu:.2f} bare_peak_mib={bare_peak:.0f} index_peak_mib={peak:.0f}",
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--notes", type=int, default=2000, help="the larger size; the smaller is a tenth")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    compare(options.notes // 10, options.rounds)
    compare(options.notes, options.rounds)


if __name__ == "__main__":
    main()

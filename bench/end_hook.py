#!/usr/bin/env python3
"""Time the end-of-session hook, as a ratio to `python -c "import json, socket"` in the same run.

Each round waits until the last worker has gone, so that the hook has to start one.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from score import Product

ROUNDS = 15
TURNS = ["Add a test.", "Thanks."]


def seconds(command, product, stdin=""):
    start = time.perf_counter()
    subprocess.run(command, input=stdin, env=product.env, capture_output=True, text=True, check=True)
    return time.perf_counter() - start


def ratio(command, product):
    transcript, queue = product.scratch / "session.json", product.scratch / "home/.local/state/reflect/queue"
    transcript.write_text(json.dumps([{"role": "user", "content": turn} for turn in TURNS]))
    event = {"hook_event_name": "SessionEnd", "transcript_path": str(transcript), "cwd": str(product.scratch)}
    ratios = []
    for _ in range(ROUNDS + 1):
        floor = seconds([sys.executable, "-c", "import json, socket"], product)
        ratios.append(seconds(command, product, json.dumps(event)) / floor)
        if not any(queue.iterdir()):
            sys.exit("the hook queued nothing")
        while any(queue.iterdir()):
            time.sleep(0.1)
        time.sleep(0.3)
    return statistics.median(ratios[1:])


def main():
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(str(Path(sys.executable).with_name("reflect")), Path(scratch))
        settings = json.loads(Path(product.json("hooks", "install", "codex")["path"]).read_text())
        line = settings["hooks"]["SessionEnd"][0]["hooks"][0]["command"]
        direct = ratio([product.command, "hook", "codex"], product)
        installed = ratio(["/bin/sh", "-c", line], product)
    print(f"hook={direct:.2f} installed={installed:.2f} (at most 1.5)")


if __name__ == "__main__":
    main()

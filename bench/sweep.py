#!/usr/bin/env python3
"""Time a sweep over reviewed transcripts, as a ratio to an empty typer command in the same run."""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from end_hook import seconds
from score import Product

ROUNDS = 11
PROJECTS = 40


def write_transcripts(home, count):
    for number in range(count):
        project = f"project{number % PROJECTS}"
        path = home / ".claude" / "projects" / project / f"session{number}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        about = {"type": "user", "parentUuid": None, "sessionId": path.stem, "cwd": str(home / project)}
        records = [
            about | {"uuid": f"{number}-{turn}", "message": {"role": "user", "content": f"Show part {turn}."}}
            for turn in range(3)
        ]
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        os.utime(path, (time.time() - 86400 - number,) * 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transcripts", type=int, default=2000)
    count = parser.parse_args().transcripts
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(str(Path(sys.executable).with_name("reflect")), Path(scratch))
        write_transcripts(product.scratch / "home", count)
        reviewed = sum(row["status"] == "reviewed" for row in product.json("sweep")["sessions"])
        if reviewed != count or product.json("sweep")["sessions"]:
            sys.exit(f"the first sweep reviewed {reviewed} of {count}, or the second found more")
        floor = [sys.executable, "-c", "import typer; typer.run(lambda: None)"]
        ratios = [
            seconds([product.command, "sweep"], product) / seconds(floor, product) for _ in range(ROUNDS)
        ]
    print(f"sweep={statistics.median(ratios):.2f} (at most 2)")


if __name__ == "__main__":
    main()

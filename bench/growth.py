#!/usr/bin/env python3
"""Time one `run` over few sessions and over ten times as many, each with a lesson, as a ratio."""

import argparse
import json
import random
import sys
import tempfile
import time
from pathlib import Path

from score import Product

VERBS = "validate compress encrypt cache version lint document archive sign paginate benchmark translate"
THINGS = """invoices thumbnails webhooks fixtures migrations tokens reports fonts coupons playlists recipes
    tickets maps avatars receipts subtitles manifests surveys parcels lessons badges quotas shaders"""
PLACES = """checkout warehouse gateway scheduler dashboard importer kiosk simulator newsletter firmware
    marketplace calendar compiler crawler helpdesk payroll telescope greenhouse library stadium"""
TOOLS = "ruff pandoc ffmpeg sqlite gradle bazel helm ansible protoc esbuild cargo terraform jq openssl rsync"


def write_sessions(inbox, count):
    """The lessons are drawn from few words, so that some are new and some join an earlier one."""
    rng = random.Random(1)
    inbox.mkdir()
    for number in range(count):
        verb, thing, place, tool = (rng.choice(words.split()) for words in (VERBS, THINGS, PLACES, TOOLS))
        rule = f"No, from now on always {verb} the {thing} of the {place} with {tool}."
        messages = []
        for turn in (f"Show me part {number}.", rule, "Thanks."):
            messages += [{"role": "user", "content": turn}, {"role": "assistant", "content": "Done."}]
        (inbox / f"session{number}.json").write_text(json.dumps(messages))


def seconds_for(count):
    with tempfile.TemporaryDirectory() as scratch:
        command = str(Path(sys.executable).with_name("reflect"))
        product = Product(command, Path(scratch), {"REFLECT_AUTO_WATCH": "false"})
        write_sessions(product.scratch / "inbox", count)
        start = time.perf_counter()
        sessions = product.json("run", "inbox")["sessions"]
        seconds = time.perf_counter() - start
        with_lesson = sum(bool(session["proposals"]) for session in sessions)
        if with_lesson < 0.9 * count:
            sys.exit(f"only {with_lesson} of {count} sessions gave a proposal")
        staged = {name for session in sessions for name in session["proposals"]}
        print(f"{count} sessions: {seconds:.1f} s, {len(staged)} proposals", file=sys.stderr)
        return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=200, help="the smaller number")
    few = parser.parse_args().sessions
    small = seconds_for(few)
    print(f"growth={seconds_for(10 * few) / small:.1f} (at most 12)")


if __name__ == "__main__":
    main()

"""Time and memory for reading a large Claude Code transcript, against a bare json.loads loop.

python bench/read_transcript.py [--megabytes 100]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

WORDS = ("the", "test", "build", "returns", "error", "config", "handler", "to", "a", "if", "err", "→", "é")
CODE = ("if (a < b) {", "}", "return items[i]", '<div class="row">', "// see README.md", "\tx := f(y)")
MEASURE = """
import json, resource, sys, time
from pathlib import Path
from reflect.transcripts import read_sessions
path, start = Path(sys.argv[1]), time.process_time()
if sys.argv[2] == "bare":
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            json.loads(line)
else:
    assert list(read_sessions(path))[0].human_turns
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(time.process_time() - start, peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


def prose(rng, words):
    return " ".join(rng.choices(WORDS, k=words))


def turn(rng, source_lines):
    """A prompt and a few tool calls, with progress records and results stored twice, as in real files."""
    yield "user", {"message": {"role": "user", "content": prose(rng, 25)}}
    for _ in range(rng.randint(1, 10)):
        key = f"toolu_{rng.getrandbits(96):x}"
        usage = {"input_tokens": 3, "cache_read_input_tokens": 91234, "cache_creation": {"ephemeral_5m": 0}}
        reply = {"model": "claude-test", "id": f"msg_{key}", "role": "assistant", "usage": usage}
        command = {"command": prose(rng, 10), "description": prose(rng, 5)}
        for block in (
            {"type": "thinking", "thinking": prose(rng, 70), "signature": rng.randbytes(400).hex()},
            {"type": "text", "text": prose(rng, 40)},
            {"type": "tool_use", "id": key, "name": "Bash", "input": command},
        ):
            yield "assistant", {"message": {**reply, "content": [block]}, "requestId": f"req_{key}"}
        yield "progress", {"data": {"type": "hook_progress", "hookEvent": "PostToolUse"}, "toolUseID": key}
        output = "\n".join(rng.choices(source_lines, k=min(int(rng.lognormvariate(3.2, 1.5)) + 1, 2000)))
        result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": False}
        yield "user", {"message": {"role": "user", "content": [result]}, "toolUseResult": {"stdout": output}}


def generate(path, megabytes):
    rng, parent = random.Random(1), None
    source_lines = [f"{rng.choice(CODE)} {prose(rng, 7)}" for _ in range(5000)]
    common = {"isSidechain": False, "cwd": "/home/dev/shop", "sessionId": "bench", "version": "2.1.30"}
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            for kind, fields in turn(rng, source_lines):
                id = str(uuid.UUID(int=rng.getrandbits(128)))
                record = {"parentUuid": parent, **common, "type": kind, **fields, "uuid": id}
                record["timestamp"], parent = "2026-03-02T09:00:00.000Z", id
                file.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")


def measure(path, rounds):
    """The least processor time and peak memory of the bare loop and of the reader, run in turns."""
    runs = {"bare": [], "reader": []}
    for _ in range(rounds):
        for kind, results in runs.items():
            output = subprocess.check_output([sys.executable, "-c", MEASURE, path, kind], text=True)
            results.append([float(figure) for figure in output.split()])
    return min(runs["bare"]), min(runs["reader"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for megabytes in (options.megabytes / 10, options.megabytes):
            path = Path(folder, "session.jsonl")
            generate(path, megabytes)
            (bare, _), (reader, peak) = measure(path, options.rounds)
            times.append(reader)
            print(
                f"{megabytes:g} MB: {reader:.2f} s, {reader / bare:.2f}x json.loads, {peak:.0f} MB of memory"
            )
    print(f"ten times the size takes {times[1] / times[0]:.1f} times as long")
    return reader > 3 * bare or peak > 3 * options.megabytes


if __name__ == "__main__":
    sys.exit(main())

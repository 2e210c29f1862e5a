#!/usr/bin/env python3
"""Time a tool event that matches none of 500 guards, with no watcher.

Each figure is a ratio to `python -c "import json, socket"` in the same run.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from end_hook import seconds
from score import Product

GUARDS = 500
ROUNDS = 101
CALLS = {
    "shell": ("Bash", {"command": "git status --short && npm run build 2>&1 | tail -20"}),
    "edit": ("Edit", {"file_path": "src/cart/total.py"}),
}


def guard(number):
    """Half name commands of the very programs that the event runs, and the rest files or finishing."""
    if number % 2:
        return {"command": [f"git task-{number}", f"npm run job-{number}"]}
    return {"finish": True} if number % 20 == 0 else {"file": [f"src/part-{number}/**/*.py"]}


def ratio(product, tool, arguments):
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(product.scratch)}
    event = json.dumps(event | {"tool_name": tool, "tool_input": arguments})
    if product.run("hook", "claude-code", stdin=event).stdout:
        sys.exit("a guard matched")
    ratios = []
    for _ in range(ROUNDS):
        floor = seconds([sys.executable, "-c", "import json, socket"], product)
        ratios.append(seconds([product.command, "hook", "claude-code"], product, event) / floor)
    return statistics.median(ratios)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(str(Path(sys.executable).with_name("reflect")), Path(scratch))
        for number in range(GUARDS):
            header = f"title: Lesson {number}\nreflect_id: r{number}\nguard: {json.dumps(guard(number))}"
            body = f"Take care with part {number}, since it broke the build before. " * 3
            (product.kiln / f"lesson-{number}.md").write_text(f"---\n{header}\n---\n{body}\n")
        figures = [f"{name}={ratio(product, *call):.2f}" for name, call in CALLS.items()]
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": scratch, "tool_name": "Bash"}
        event["tool_input"] = {"command": "git task-1"}
        if "Lesson 1" not in product.run("hook", "claude-code", stdin=json.dumps(event)).stdout:
            sys.exit("the guards were not in force")
    print(*figures, "(at most 1.15)")


if __name__ == "__main__":
    main()

"""Which parts of an instruction file are rules."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflect.markers import EXPORT_CLOSE, EXPORT_OPEN
from reflect.notes.importing.rules import rules_in

GUIDE = """\
# Ferry booking

This file guides agents. Follow these instructions closely.

## Overview

A booking site for island ferries. It is written in Go.

- Search sailings by port and date
- Send tickets by mail

## Layout

```
cmd/      always the entry points
```

- `internal/fares/` - Fare rules
- `make test` - Run the tests
- `gen/`: generated, never edit it by hand

## Conventions

- Wrap errors with `%w`, so that callers
  can tell them apart.
- Tabs in Go files
- See docs/style.md

## Testing

The suite has two halves. Build output goes to `dist/`.

Always run the race detector. Never skip a flaky test.

### Adding a port

1. Create a row in `ports.csv`
2. Run `make seed`

## Roadmap

- [ ] Add season tickets
"""


def titles(markdown):
    return [rule.title for rule in rules_in(markdown)]


def test_headings_listings_steps_and_prose_are_left_out():
    assert titles(GUIDE) == [
        "`gen/`: generated, never edit it by hand",
        "Wrap errors with `%w`, so that callers can tell them apart",
        "Tabs in Go files",
        "Always run the race detector",
        "Never skip a flaky test",
    ]


def test_each_quote_is_in_the_file():
    squeezed = " ".join(GUIDE.split())
    assert all(" ".join(rule.quote.split()) in squeezed for rule in rules_in(GUIDE))


@pytest.mark.parametrize(
    ("markdown", "title"),
    [
        ("## Never\n- Commit secrets", "Never commit secrets"),
        ("**DO NOT:**\n- Edit the lock file", "Do not edit the lock file"),
        ("You must never:\n1. Push to main", "You must never push to main"),
        ("## What not to do\n- Use floats for money", "What not to do: Use floats for money"),
        ("## Style\n### Habits to avoid\n- deep nesting", "Habits to avoid: deep nesting"),
        ("## Forbidden imports\n- `lodash`", "Forbidden imports: `lodash`"),
        ("## Checks before a commit\n`make check`", "Checks before a commit: `make check`"),
        ("## Commands (do not run in CI)\n- Build with `make`", None),
        ("## Don't\n- Don't use floats", "Don't use floats"),
        ("## Do and don't\n- Use cents for money", "Use cents for money"),
        ("## Money\n- ❌ Round before summing fares\n", None),
        ("## Money\n- ❌ Use floats", "Money: Do not use floats"),
        ("## Before you commit\n- Run the linter", "Before you commit: Run the linter"),
        ("## Commit subjects\n- Keep them short", "Commit subjects: Keep them short"),
        ("## Git\n### Never rewrite shared history\nOthers build on it.", "Never rewrite shared history"),
        ("## Git\n> **IMPORTANT:** sign every commit", "Sign every commit"),
        ("## Git\nBefore pushing:\n```sh\nmake check  # all\n```", "Before pushing: `make check`"),
        ("## Logs\n| Don't | Do |\n|--|--|\n| `print` | `log` |", "Logs: Don't: `print`; Do: `log`"),
        ("## Git\n<important>\nNever amend.\n</important>", "Never amend"),
        ("## 提交\n- 提交前必须运行测试。", "提交: 提交前必须运行测试"),
        ("## Git\nNunca hagas push a main.", "Nunca hagas push a main"),
    ],
)
def test_a_rule_keeps_its_meaning_out_of_its_file(markdown, title):
    assert titles(f"# Guide\n\n{markdown}") == ([title] if title else [])


@pytest.mark.parametrize(
    "heading",
    [
        "Things we no longer do",
        "Deprecated",
        "Windows only",
        "Legacy code (only under old/)",
        "macOS",
        "What we tried and dropped",
        "Patterns that we do not use anymore",
        "Veraltet",
    ],
)
@pytest.mark.parametrize(
    "layout",
    ["## {}\n- {}", "## {}\n{}.", "## {}\n### Style\n- {}", "**{}**\n\n- {}", "- {}:\n  - {}"],
)
def test_a_heading_that_may_limit_a_rule_stays_with_it(heading, layout):
    rule = rules_in("# Guide\n\n" + layout.format(heading, "Use Redux for state"))[-1]
    assert rule.title.startswith(heading) and rule.body.startswith(heading)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("# Shop\n## Code style\n- Use tabs", ["Use tabs"]),
        ("# Deprecated\n## Style\n- Use tabs", ["Deprecated: Use tabs"]),
        (
            "# A\n## Windows\n### Paths\n- Use tabs\n## Git\n- Use ssh",
            ["Windows: Paths: Use tabs", "Use ssh"],
        ),
        ("# A\n## On Windows\n- When in doubt, use tabs", ["On Windows: When in doubt, use tabs"]),
        ("# A\n## Anti-patterns\n### Style\n- Use globals", ["Anti-patterns: Use globals"]),
        ("# A\n## Never\nCommit secrets.", ["Never commit secrets"]),
        ("# A\n## Avoid\nUse cents instead.", ["Use cents instead"]),
        ("- ~~Always use yarn~~", []),
        ("- <del>Always use yarn</del>", []),
        ("- ~~Always use yarn~~ (no longer needed)\n  - Use version 1", []),
        ("- ~~Use yarn.~~ Use pnpm.", ["Use pnpm"]),
        ("- Use ~~yarn~~ pnpm", ["Use pnpm"]),
        ("- Never write `~~a~~`", ["Never write `~~a~~`"]),
        ("# A\n## ~~Yarn~~\n### Style\n- Use yarn\n## Git\n- Use ssh", ["Use ssh"]),
    ],
)
def test_no_rule_is_widened_reversed_or_revived(markdown, expected):
    assert titles(markdown) == expected


def test_a_ban_does_not_reach_past_its_list():
    assert titles("# A\n## Git\nNever:\n- Amend commits\n\nAlways:\n- Sign your commits")[1].endswith(
        "Sign your commits"
    )
    assert rules_in("# A\n## Never\n- Amend commits")[0].body == "Never amend commits"


def test_a_rule_keeps_its_reason_its_details_and_its_code():
    [rule] = rules_in(
        "- Use cents for money. Floats drift.\n  - In the API too\n\n    ```go\n    x := 1\n    ```"
    )
    assert rule.title == "Use cents for money"
    assert rule.body == "Use cents for money. Floats drift.\n\n- In the API too\n\n  ```go\n  x := 1\n  ```"


def test_a_file_with_a_rule_on_each_line_gives_one_for_each():
    assert titles("Use pnpm, not npm\nRun the tests before pushing\nNever amend") == [
        "Use pnpm, not npm",
        "Run the tests before pushing",
        "Never amend",
    ]


def test_our_own_export_and_comments_are_not_read():
    assert titles(f"- Use tabs\n\n{EXPORT_OPEN}\n- Use spaces\n{EXPORT_CLOSE}\n<!--\n- Use both\n-->") == [
        "Use tabs"
    ]


PIECES = [
    "\n",
    "\n\n",
    "# ",
    "## ",
    "- ",
    "  - ",
    "1. ",
    "> ",
    "```",
    "|",
    "|--|",
    "**",
    ":",
    ". ",
    "`",
    "❌",
]
PIECES += ["Never", "Use", "Before", "rules", "tabs", " ", "    ", "- - - -", "===", "[ ]", "。"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_markdown_gives_rules_with_a_title_and_a_body(pieces):
    assert all(rule.title.strip() and rule.body.strip() for rule in rules_in("".join(pieces)))

import json
import time

import pytest

import reflect
from reflect.ledger import reviews, usage
from reflect.notes.audit import audit_notes
from reflect.notes.stale import Checkout
from reflect.notes.tidy import retire_note
from tests.support.builders import git, make_repository, snapshot, write, write_note, write_proposal

SHOP = "example.com/me/shop"


def lessons(kiln, texts, **fields):
    for name, text in texts.items():
        write_note(kiln, f"{name}.md", text.rstrip("."), text, reflect_id=name, **fields)


def found(kiln, **options):
    return [(finding.kind, *sorted(finding.paths)) for finding in audit_notes(kiln, **options).findings]


@pytest.fixture
def shop(tmp_path):
    shop = make_repository(tmp_path / "shop", f"https://{SHOP}")
    write(shop / "package.json", json.dumps({"scripts": {"test:unit": "vitest"}}))
    write(shop / "Makefile", ".PHONY: lint docs\nlint check: deps\n\truff\n")
    write(shop / ".gitignore", "dist/\n")
    for name in ("web/src/cart.ts", "seed.sh", "legacy/pay.py"):
        write(shop / name, "")
    git(shop, "add", "-A")
    git(shop, "commit", "-qm", "Add")
    git(shop, "rm", "-qr", "seed.sh", "legacy")
    git(shop, "commit", "-qm", "Remove")
    return shop


def test_conflicts_duplicates_and_stale_lessons_are_found_and_nothing_changes(kiln, shop, cli):
    lessons(kiln, {"a": "Always squash commits before merging.", "b": "Never squash commits before merging."})
    lessons(kiln, {"c": "Store timestamps in UTC.", "d": "Always store the timestamps in UTC."})
    lessons(
        kiln, {"e": "Run ./seed.sh before the browser tests.", "f": "Keep prices in cents."}, project=SHOP
    )
    before = snapshot(kiln.root)
    assert [(row["kind"], row["paths"]) for row in cli.json("notes", "audit", cwd=shop)] == [
        ("conflict", ["a.md", "b.md"]),
        ("duplicate", ["c.md", "d.md"]),
        ("stale", ["e.md"]),
    ]
    assert snapshot(kiln.root) == before
    retire_note(kiln, "a")
    assert [kind for kind, *_ in found(kiln, folder=shop)] == ["duplicate", "stale"]


def test_rules_that_no_agent_gets_together_do_not_conflict(kiln):
    lessons(kiln, {"a": "Use 2 spaces to indent."}, project=SHOP)
    lessons(kiln, {"b": "Use 4 spaces to indent."}, project="example.com/me/blog")
    assert found(kiln) == []
    lessons(kiln, {"c": "Use 8 spaces to indent."})
    assert sorted(found(kiln)) == [("conflict", "a.md", "c.md"), ("conflict", "b.md", "c.md")]


def test_the_model_settles_a_doubtful_pair_once_and_sees_nothing_private(reviewed_by_model, server):
    kiln = reviewed_by_model
    lessons(
        kiln, {"a": "Merge a branch with a merge commit.", "b": "Rebase a branch in place of merging it."}
    )
    lessons(kiln, {"c": "Merge the secret acquisition branch with a merge commit."}, private=True)
    server.reply({"pairs": [{"a": 1, "b": 2, "relation": "opposite"}]})
    assert found(kiln) == found(kiln) == [("conflict", "a.md", "b.md")]
    assert (len(server.prompts), "acquisition" in server.prompts[0]) == (1, False)


def test_a_failing_model_is_reported_and_costs_no_certain_finding(reviewed_by_model):
    texts = {
        "a": "Always rebase a branch.",
        "b": "Never rebase a branch.",
        "c": "Merge a branch, then delete it.",
    }
    lessons(reviewed_by_model, texts)
    result = audit_notes(reviewed_by_model)
    assert (result.findings[0].paths, result.findings[0].certain) == (["a.md", "b.md"], True)
    assert "The model failed" in result.notices[0]


@pytest.mark.parametrize(
    ("lesson", "missing"),
    [
        ("Totals are computed in `src/totals.ts`.", ["src/totals.ts"]),
        ("Run scripts/deploy.sh.", ["scripts/deploy.sh"]),
        ("Never touch `legacy/`, or seed.sh.", ["legacy/", "seed.sh"]),
        ("Run `npm run test:e2e` and `make docs`.", ["npm run test:e2e", "make docs"]),
        ("Run `npm run test:unit`, `make check` and `make lint`, and make sure of it.", []),
        ("The cart is in `src/cart.ts`, under web/src/.", []),
        ("Serve `dist/app.js` with Node.js, from origin/main and/or CI/CD.", []),
        ("Read https://example.com/docs/a.html, example.com/b.html, ~/notes/a.md and /etc/app/a.conf.", []),
        ("Never create `docs/TODO.md`.", []),
        ("Tests go in `tests/<name>.py`, `tests/*.py` or `path/to/test.py`.", []),
    ],
)
def test_what_a_project_no_longer_has(shop, lesson, missing):
    assert Checkout(shop).missing(lesson) == missing


def test_a_lesson_is_unused_only_if_it_had_its_chance(kiln):
    for name, text in {"a": "Water the ferns.", "b": "Sign each release."}.items():
        reflect.accept(kiln, write_proposal(kiln, name, name, text, reflect_id=name))
    kiln.ledger.execute("UPDATE decisions SET at = at - 100 * 86400")
    usage.record(kiln.ledger, ["b"], "briefed")
    assert found(kiln) == []
    for number in range(20):
        reviews.record(kiln.ledger, str(number), "x", "reviewed", "", agent="codex", said_at=time.time())
    assert found(kiln) == [("stale", "a.md")]

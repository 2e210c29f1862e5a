"""Kilns that are set up once and put back before each fault: gathering, two kilns and the migration."""

import itertools
import json
import os
import random
import shutil
import sqlite3
from abc import ABC, abstractmethod
from collections import Counter
from contextlib import closing
from pathlib import Path

from bench.soak.faults import run
from reflect import files, locations
from reflect.ledger.migrations import MIGRATIONS

_FORMAT_1 = Path(__file__).parents[2] / "tests/fixtures/format-1"
_SURE, _DOUBTFUL = 0.9, 0.4
_SESSIONS = {
    "monday": {
        "Always install packages with pnpm, never with npm.": _SURE,
        "Add a regression test for every bug that you fix.": _DOUBTFUL,
        "Keep log messages in lower case.": _DOUBTFUL,
        "Do not commit until I have read the diff.": _SURE,
    },
    "tuesday": {
        "Install packages with pnpm here, and never with npm.": _SURE,
        "Ask me before you push or commit anything.": _SURE,
    },
    "repeat": {"Add a regression test for each bug that you fix.": _DOUBTFUL},
    "gather": {
        "Use pnpm to add a dependency.": _DOUBTFUL,
        "Wait for my review before making a commit.": _SURE,
        "Write the logs without capital letters.": _DOUBTFUL,
        "Every fix needs a test that failed before it.": _DOUBTFUL,
    },
}


class Scene(ABC):
    def __init__(self, scratch: Path, rng: random.Random):
        self.scratch, self.rng, self.root = scratch, rng, scratch / "kiln"
        self.proposals_folder = self.root / ".crucible/proposals"
        self.data_folder = Path(locations.kiln_data_folder(str(self.root)))
        self.cache_folder = Path(locations.kiln_cache_folder(str(self.root)))
        self.variables = {"REFLECT_KILN": str(self.root)}
        self.folders = [self.root, self.data_folder]
        self.set_up()
        for number, folder in enumerate(self.folders):
            shutil.copytree(folder, scratch / f"saved-{number}")

    @abstractmethod
    def set_up(self): ...

    def ask(self, *arguments):
        return run(self.scratch, [*arguments, "--json"], variables=self.variables).json()

    def put_back(self):
        for number, folder in enumerate(self.folders):
            shutil.rmtree(folder)
            shutil.copytree(self.scratch / f"saved-{number}", folder)

    def check_files(self):
        assert not list(self.root.rglob(f"{files.TEMPORARY_PREFIX}*")), "a temporary file was left"
        assert self.ledger("PRAGMA integrity_check") == [("ok",)]

    def ledger(self, query):
        with closing(sqlite3.connect(self.data_folder / "ledger.sqlite")) as ledger:
            return ledger.execute(query).fetchall()


class Gathering(Scene):
    """Every quote that was ever drafted is in exactly one proposal or hint."""

    def set_up(self):
        self.ask("init", self.root)
        drafts = [
            {"title": rule.rstrip("."), "lesson": rule, "quotes": [rule], "confidence": confidence}
            for rules in _SESSIONS.values()
            for rule, confidence in rules.items()
        ]
        (self.scratch / "review.json").write_text(json.dumps({"proposals": drafts}))
        for name, rules in _SESSIONS.items():
            turns = [f"Start {name}'s work.", *rules, "Thanks."]
            messages = [{"role": role, "content": text} for turn in turns for role, text in _exchange(turn)]
            (self.scratch / f"{name}.json").write_text(json.dumps(messages))
        # The scripted model offers every draft each time. Only those that quote the session survive.
        reply = (
            f'cd "{self.scratch}"; if grep -q "<statements"; then cat pairs.json; else cat review.json; fi'
        )
        (self.scratch / "model.sh").write_text(reply)
        self.variables |= {"REFLECT_PROVIDER": "command", "REFLECT_COMMAND": f"sh {self.scratch}/model.sh"}
        self.variables |= {"REFLECT_MAX_PROPOSALS": "20"}
        self._answer_pairs(None)
        self.ask("run", "monday.json", "tuesday.json")
        self.gathered = max(self.ask("proposals", "list"), key=lambda row: len(row["evidence"]))["id"]
        self.hints = [row["id"] for row in self.ask("proposals", "hints")]
        self.earlier = Counter([*_SESSIONS["monday"], *_SESSIONS["tuesday"]])
        assert self._quotes() == (self.earlier, 2), self._quotes()

    def prepare(self, command):
        self.put_back()
        self._answer_pairs(self.rng.choice([0.3, 0.7, 1]) if command == "gather" else None)
        if command == "promote":
            return ["proposals", "promote", self.rng.choice(self.hints)]
        return ["proposals", "split", self.gathered] if command == "split" else ["run", f"{command}.json"]

    def check(self, command):
        new = Counter(list(_SESSIONS.get(command, ())))
        quotes, _ = self._quotes()
        assert self.earlier <= quotes <= self.earlier + new, quotes
        if new:
            self.ask("run", f"{command}.json")
            quotes, hints = self._quotes()
            assert quotes == self.earlier + new, quotes
            assert command != "repeat" or hints == 1, "a hint that was said again is still a hint"
        self.check_files()

    def _quotes(self):
        proposals, hints = self.ask("proposals", "list", "--all"), self.ask("proposals", "hints")
        return Counter(quote for row in (*proposals, *hints) for quote in row["evidence"]), len(hints)

    def _answer_pairs(self, share_same):
        pairs = itertools.combinations(range(1, 13), 2) if share_same else ()
        verdicts = [
            {"a": a, "b": b, "relation": "same" if self.rng.random() < share_same else "different"}
            for a, b in pairs
        ]
        (self.scratch / "pairs.json").write_text(json.dumps({"pairs": verdicts}))


class TwoKilns(Scene):
    """A lesson that is accepted into another kiln is either pending here or a note there."""

    def set_up(self):
        self.other = self.scratch / "other"
        self.folders += [self.other, Path(locations.kiln_data_folder(str(self.other)))]
        for root in (self.root, self.other):
            self.ask("init", root)
        (self.proposals_folder / "p.md").write_text("---\ntitle: Moved\n---\nThe lesson.\n")

    def prepare(self, command):
        self.put_back()
        accept = ["proposals", "accept", "p", "--into", self.other]
        if self.rng.random() < 0.5:
            return accept
        self.ask(*accept)
        return ["proposals", "undo"]

    def check(self, command):
        is_pending = bool(self.ask("proposals", "list"))
        assert is_pending != (self.other / "moved.md").exists()
        assert self.ask("proposals", "restore") == []
        if not is_pending:
            assert [row["id"] for row in self.ask("proposals", "undo")] == ["p"]
        assert (self.proposals_folder / "p.md").read_text().endswith("The lesson.\n")
        self.check_files()


class Migration(Scene):
    """The first release's ledger ends up just as a migration without a fault leaves it."""

    def set_up(self):
        shutil.copytree(_FORMAT_1 / "kiln", self.root)
        self.ask("init", self.root)
        with closing(sqlite3.connect(self.data_folder / "ledger.sqlite")) as ledger:
            ledger.executescript(f"PRAGMA journal_mode = WAL; {(_FORMAT_1 / 'ledger.sql').read_text()}")
        os.chmod(self.data_folder / "ledger.sqlite", 0o600)
        self.expected = None

    def prepare(self, command):
        self.put_back()
        return ["proposals", "list"]

    def check(self, command):
        pending = self.ask("proposals", "list")
        with closing(sqlite3.connect(self.data_folder / "ledger.sqlite")) as ledger:
            found = (pending, list(ledger.iterdump()))
        self.expected = self.expected or found  # the first round has no fault
        assert found == self.expected and self.ledger("PRAGMA user_version") == [(len(MIGRATIONS),)]
        self.check_files()


def _exchange(turn):
    return [("user", turn), ("assistant", "Done.")]


SCENES = dict.fromkeys(("promote", "repeat", "gather", "split"), Gathering)
SCENES |= {"into": TwoKilns, "migrate": Migration}

"""A kiln that the soak works on, and what has to be true of it after any fault."""

import json
import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from bench.soak.faults import run
from reflect import files, locations
from reflect.kiln.proposal import Proposal

_OLD_NOTE = "---\ntitle: Old\n---\nThe old rule.\n"


class World:
    def __init__(self, scratch: Path, rng: random.Random):
        self.scratch, self.rng, self.root = scratch, rng, scratch / "kiln"
        self.proposals_folder = self.root / ".crucible/proposals"
        self.data_folder = Path(locations.kiln_data_folder(str(self.root)))
        self.cache_folder = Path(locations.kiln_cache_folder(str(self.root)))
        self.variables = {"REFLECT_KILN": str(self.root)}
        self.staged = {}  # id: its file's bytes
        self.pages = {}  # a note that the person edits: the word that only it holds
        self.transcript = None
        self.ask("init", self.root)
        self.edit_notes()
        self.ask("index")

    def ask(self, *arguments):
        return run(self.scratch, [*arguments, "--json"], variables=self.variables).json()

    def word(self):
        return "".join(self.rng.choice("bdfgkmnptvz") + self.rng.choice("aeiou") for _ in range(5))

    def prepare(self, command):
        """Set the scene, and return the command's arguments."""
        if command == "run":
            return ["run", self._new_transcript()]
        if command in ("index", "watch"):
            self.edit_notes()
            return [command, *["--rebuild"] * (command == "index" and self.rng.random() < 0.2)]
        name = self._new_proposal()
        old = f"old-{name}.md"
        (self.root / old).write_text(_OLD_NOTE)
        accept = [
            "accept",
            name,
            *self.rng.choice([[], ["--to", f"{name}/"], ["--replace", old], ["--add-to", old]]),
        ]
        if command == "undo":
            self.ask("proposals", *self.rng.choice([accept, accept, ["reject", name]]))
            return ["proposals", "undo"]
        return ["proposals", *(accept if command == "accept" else ["reject", name])]

    def edit_notes(self):
        for number in self.rng.sample(range(12), 4):
            path = self.root / f"page-{number}.md"
            if path.name in self.pages and len(self.pages) > 4 and self.rng.random() < 0.3:
                path.unlink()
                del self.pages[path.name]
            else:
                self.pages[path.name] = word = self.word()
                path.write_text(f"# Page {number}\n\nAbout {word}.\n\n## More\n\nSee {self.word()}.\n")

    def let_the_watcher_work(self):
        time.sleep(1.2)

    def _new_proposal(self):
        name = self.word()
        self.staged[name] = f"---\nstatus: proposed\ntitle: {name}\n---\n{_lesson(name)}".encode()
        (self.proposals_folder / f"{name}.md").write_bytes(self.staged[name])
        return name

    def _new_transcript(self):
        rule = f"From now on, always run {self.word()} before you commit. Never skip it."
        turns = [("user", "Fix the typo."), ("assistant", "Committed."), ("user", rule), ("user", "Thanks.")]
        self.transcript = self.scratch / f"{self.word()}.json"
        self.transcript.write_text(json.dumps([{"role": role, "content": text} for role, text in turns]))
        return self.transcript

    def check(self, command):
        """The first command here is the "next command", which has to recover by itself."""
        pending = {row["id"]: row for row in self.ask("proposals", "list", "--all")}
        self._check_decisions(pending)
        if command in ("accept", "reject", "undo"):
            self._check_travelling()
        if command == "run":
            self._check_review()
        if command in ("index", "watch"):
            self._check_index()
        assert not list(self.root.rglob(f"{files.TEMPORARY_PREFIX}*")), (
            "a temporary file was left in the kiln"
        )

    def _check_decisions(self, pending):
        assert len(pending) == len(list(self.proposals_folder.glob("*.md"))), "a proposal is broken"
        decisions = self._ledger("SELECT proposal, action, state, note FROM decisions")
        notes = {path.relative_to(self.root).as_posix(): path.read_text() for path in self._notes()}
        for name, content in self.staged.items():
            made = [row for row in decisions if row[0] == name]
            assert len(made) + (name in pending) == 1, f"{name} is not either pending or decided: {made}"
            if name in pending:
                assert (self.proposals_folder / f"{name}.md").read_bytes() == content
            assert all(state == "done" for _, _, state, _ in made)
            holders = [path for path, text in notes.items() if f"Start of {name}" in text]
            assert holders == [note for _, action, _, note in made if action == "accept"], (
                name,
                holders,
                made,
            )
            assert all(_lesson(name) in notes[path] for path in holders), f"{name}'s note is partial"
            assert holders or notes[f"old-{name}.md"] == _OLD_NOTE, "a pending proposal changed a note"

    def _check_travelling(self):
        """`restore` takes the kiln's lock, as any later decision would, and finds nothing missing."""
        assert self.ask("proposals", "restore") == []
        decided = self._ledger("SELECT id FROM decisions WHERE action IN ('accept', 'reject')")
        assert len(list(self.root.glob(".crucible/decisions/*.json"))) == len(decided)

    def _check_review(self):
        assert self.ask("run", self.transcript)["sessions"][0]["status"] != "failed"
        [row] = self.ask("proposals", "list", "--all", "--session", self.transcript.stem)
        evidence = Proposal(row["id"], row["path"], (self.root / row["path"]).read_bytes()).evidence
        said = [(item.session, item.quote) for item in evidence]
        assert len(said) == len(set(said)), f"a quote was doubled: {said}"
        assert self._ledger("SELECT status FROM sessions WHERE id = ?", self.transcript.stem) == [
            ("reviewed",)
        ]

    def _check_index(self):
        path, word = self.rng.choice(sorted(self.pages.items()))
        found = [row["path"] for row in self.ask("search", f"About {word}", "-n", "1000")]
        assert found[0] == path, (word, path, found[:3])
        assert all((self.root / hit).exists() for hit in found), "a deleted note was found"
        status = self.ask("status")
        assert (status["notes"], status["unindexed"], status["watching"]) == (len(self._notes()), 0, False), (
            status
        )

    def _notes(self):
        return [path for path in self.root.rglob("*.md") if ".crucible" not in path.parts]

    def _ledger(self, query, *values):
        if not (self.data_folder / "ledger.sqlite").exists():
            return []
        with closing(sqlite3.connect(self.data_folder / "ledger.sqlite")) as ledger:
            assert ledger.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return ledger.execute(query, values).fetchall()


def _lesson(name):
    return f"Start of {name}.\n" + "Some words.\n" * 40 + f"End of {name}.\n"

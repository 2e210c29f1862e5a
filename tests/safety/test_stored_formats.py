"""What the first release stored. The fixture is never regenerated: a new format gets a folder of its own."""

import shutil
import sqlite3
from contextlib import closing

import pytest

import reflect
from reflect.ledger import decisions
from scripts.generate import ROOT

STORED = ROOT / "tests/fixtures/format-1"


@pytest.fixture
def stored(tmp_path):
    kiln = reflect.init_kiln(shutil.copytree(STORED / "kiln", tmp_path / "stored")).kiln
    with closing(sqlite3.connect(kiln.ledger.path)) as ledger:
        ledger.executescript((STORED / "ledger.sql").read_text())
    return kiln


def test_notes_keep_their_provenance_counts_and_marks(stored):
    note = reflect.show_note(stored, "Use pnpm, not npm")
    assert (note.session, note.applied_count, note.confidence, note.tags) == ("first", 1, 0.9, ["js"])
    assert note.provenance[0].quotes == ["No, install packages with pnpm, never npm."]
    assert [hit.path for hit in reflect.recall_notes(stored, "install packages with npm").hits] == [note.path]


def test_every_kind_of_proposal_can_still_be_accepted(stored):
    pending = reflect.list_proposals(stored)
    assert all(proposal.evidence for proposal in pending)
    paths = {reflect.accept(stored, proposal).path for proposal in pending}
    assert paths == {"deploys.md", "store-times-in-utc.md", ".crucible/skills/cut-a-release/SKILL.md"}
    assert reflect.show_note(stored, "deploys").body == "Deploy on Tuesday.\n\nTell the team."


def test_the_history_holds_and_nothing_is_reviewed_again(stored):
    status = reflect.kiln_status(stored)
    assert (status.sessions.reviewed, status.spend.calls, status.acceptance_rate) == (1, 1, 0.5)
    assert decisions.rejections(stored.ledger, 1)[0].reason == "a one-off"
    assert reflect.review_transcripts(stored, STORED / "first.json")[0].reason == "already reviewed"


def test_an_old_decision_can_be_undone(stored):
    reflect.undo(stored)
    assert (reflect.show_note(stored, "npm.md").replaced_by, len(reflect.list_proposals(stored))) == (None, 4)

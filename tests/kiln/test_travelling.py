import shutil

import pytest

from reflect.kiln import decide, travelling
from reflect.kiln.create import init_kiln
from reflect.kiln.notes import read_note
from tests.support.builders import snapshot, write, write_note, write_proposal

SHOP = "example.com/acme/shop"
RULE = "Never install packages with npm."
QUOTE = "no, we use pnpm in the walrus repo"


@pytest.fixture
def elsewhere(kiln, tmp_path):
    """The kiln as another machine would have it now: the files, and no ledger."""

    def synced():
        shutil.rmtree(tmp_path / "other", ignore_errors=True)
        return init_kiln(shutil.copytree(kiln.root, tmp_path / "other")).kiln

    return synced


def staged(kiln, **fields):
    review = {"evidence": [{"quote": QUOTE, "session": "tuesday-chat"}, {"quote": "no, not that"}]}
    return write_proposal(kiln, "pnpm", "Use pnpm", RULE, project=SHOP, reflection=review, **fields)


@pytest.mark.parametrize(
    ("wording", "project", "is_rejected"),
    [
        (RULE, SHOP, True),
        ("No, please don’t install the packages with NPM!", SHOP, True),
        (QUOTE, SHOP, True),
        (RULE, None, True),
        (RULE, "example.com/acme/blog", False),
        ("Install packages with npm.", SHOP, False),
        ("no, not that", SHOP, False),
    ],
)
def test_a_rejection_is_known_on_another_machine(kiln, elsewhere, wording, project, is_rejected):
    decide.reject(kiln, staged(kiln))
    other = elsewhere()
    assert travelling.was_rejected(other, [wording], other.project_named(project)) == is_rejected


def test_a_lessons_source_session_is_known_on_another_machine(kiln, elsewhere):
    key = read_note(kiln.root, decide.accept(kiln, staged(kiln)).path).key
    other = elsewhere()
    assert travelling.came_from(other, key, "tuesday-chat") and travelling.accepted_at(other, key)
    assert not travelling.came_from(other, key, "another") and not travelling.accepted_at(other, "another")


@pytest.mark.parametrize("action", [decide.accept, decide.reject])
def test_the_file_holds_no_words_and_goes_with_an_undo(kiln, action):
    proposal = staged(kiln)
    before = snapshot(kiln.root)
    action(kiln, proposal)
    [(name, content)] = snapshot(kiln.root / travelling.FOLDER).items()
    assert not any(word in f"{name} {content}" for word in ("npm", "walrus", "tuesday", "shop"))
    decide.undo(kiln)
    assert snapshot(kiln.root) == before


@pytest.mark.parametrize(
    ("fields", "options"),
    [({"private": True}, {}), ({"kind": "update", "target": "pay.md"}, {}), ({}, {"forget": True})],
)
def test_a_private_or_forgotten_proposal_leaves_no_fingerprint(kiln, elsewhere, fields, options):
    write_note(kiln, "pay.md", "Pay", "Text.", private=True)
    decide.reject(kiln, staged(kiln, **fields), **options)
    other = elsewhere()
    assert not travelling.was_rejected(other, [RULE, QUOTE], other.project_named(SHOP))


@pytest.mark.parametrize("junk", ["", "[1]", '{"action": "reject", "at": "nan"}', "[" * 100_000, '{"at": 1}'])
def test_a_damaged_file_is_passed_over(kiln, elsewhere, junk):
    decide.reject(kiln, staged(kiln))
    write(kiln.root / travelling.FOLDER / "junk.json", junk)
    other = elsewhere()
    assert travelling.was_rejected(other, [RULE], other.project_named(SHOP))


def test_a_decision_that_could_not_be_written_stands_and_is_written_later(kiln, tmp_path):
    (tmp_path / "outside").mkdir()
    (kiln.root / travelling.FOLDER).symlink_to(tmp_path / "outside")
    decide.reject(kiln, staged(kiln))
    assert not snapshot(tmp_path / "outside") and not snapshot(kiln.proposals_folder)
    (kiln.root / travelling.FOLDER).unlink()
    decide.accept(kiln, write_proposal(kiln, "next", "Next"))
    assert len(snapshot(kiln.root / travelling.FOLDER)) == 2

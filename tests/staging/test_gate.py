"""Repeats, groups and links, with the real embedder."""

from reflect.kiln.decide import undo
from reflect.kiln.proposal import Evidence
from reflect.kiln.queue import grouped
from reflect.kiln.submission import Submission
from reflect.retrieval import client
from reflect.staging.gate import propose, stage
from reflect.staging.pending import accept, list_proposals, reject
from tests.support.builders import make_repository, write, write_note

WORDINGS = [
    "Run the linter before every commit.",
    "Always run the linter before you commit.",
    "Lint the code before committing it.",
    "Before each commit, run the linter.",
    "The linter has to be run before a commit.",
    "Make sure to run the linter prior to committing.",
]


def said(kiln, words, session="s", **options):
    folder = options.pop("folder", None)
    submission = Submission(
        words.rstrip("."), words, session=session, evidence=[Evidence(words, session)], **options
    )
    return stage(kiln, submission, folder=folder)


def test_a_near_verbatim_repeat_adds_its_evidence(kiln):
    for session, words in enumerate([WORDINGS[0], WORDINGS[0].lower(), WORDINGS[0].replace(".", "!")]):
        said(kiln, words, str(session))
    said(kiln, WORDINGS[0], "0")
    [proposal] = list_proposals(kiln)
    assert (proposal.seen, len(proposal.evidence)) == (3, 3)


def test_a_repeat_from_another_project_makes_the_lesson_global(kiln):
    said(kiln, WORDINGS[0], "a", project="example.com/a")
    assert said(kiln, WORDINGS[0], "b", project="example.com/b").project is None


def test_a_repeat_with_a_new_suggestion_is_not_swallowed(kiln):
    first = propose(kiln, "Lint first", WORDINGS[0])
    assert propose(kiln, "Lint first", WORDINGS[0]).id == first.id
    assert "make lint" in propose(kiln, "Lint first", WORDINGS[0], suggestion="Use make lint.").body


def test_five_wordings_are_one_group_and_a_sixth_is_folded_after_rejection(kiln):
    """NousResearch/hermes-agent#81671"""
    for words in [*WORDINGS[:5], "Store money as integer cents."]:
        said(kiln, words)
    group, other = grouped(list_proposals(kiln))
    assert (len(group), len(other)) == (5, 1)
    for proposal in group:
        reject(kiln, proposal, batch="one command")
    sixth = said(kiln, WORDINGS[5])
    assert sixth.id not in [proposal.id for proposal in list_proposals(kiln)]
    assert sixth.id in [proposal.id for proposal in list_proposals(kiln, folded=True)]
    undo(kiln)
    assert len(list_proposals(kiln)) == 7


def test_a_reversal_is_neither_merged_nor_folded(kiln):
    reject(kiln, said(kiln, "Always squash commits before merging."))
    said(kiln, "Never squash commits before merging.")
    said(kiln, "Use pnpm, not npm.")
    said(kiln, "Use npm, not pnpm.")
    assert len(list_proposals(kiln)) == 3


def test_a_contradiction_offers_a_replacement_and_keeps_the_history(kiln):
    """mem0ai/mem0#4536"""
    old = accept(kiln, said(kiln, "Use npm to install packages.")).path
    proposal = said(kiln, "Use pnpm to install packages, not npm.")
    assert (proposal.related[0].path, proposal.warnings) == (old, [f"may reverse {old}"])
    assert proposal.body.endswith("Related: [[use-npm-to-install-packages]]")
    new = accept(kiln, proposal, replace=old).path
    assert [hit.path for hit in client.recall(kiln, "install the packages with npm").hits] == [new]
    assert "Use npm to install packages." in (kiln.root / old).read_text()


def test_a_private_note_is_shown_to_the_person_but_not_linked_in_the_text(kiln):
    write_note(kiln, "secret-plan.md", "Lint first", WORDINGS[1], private=True)
    proposal = said(kiln, WORDINGS[0])
    assert ([note.path for note in proposal.related], proposal.body) == (["secret-plan.md"], WORDINGS[0])


def test_a_rule_that_the_project_already_states_is_labelled(kiln, tmp_path):
    project = make_repository(tmp_path / "app")
    write(project / "CLAUDE.md", f"# Rules\n\n- {WORDINGS[1]}\n- Never squash commits before merging.\n")
    assert said(kiln, WORDINGS[0], folder=str(project)).warnings == ["already stated in CLAUDE.md"]
    assert said(kiln, "Always squash commits before merging.", folder=str(project)).warnings == []


def test_what_keeps_coming_up_is_first_in_the_queue(kiln):
    said(kiln, "Store money as integer cents.", confidence=0.9)
    for session in "ab":
        said(kiln, WORDINGS[0], session, confidence=0.6)
    assert [proposal.seen for proposal in list_proposals(kiln)] == [2, 1]


def test_the_occasion_is_no_part_of_the_lesson(kiln):
    for rule, command in (
        ("I did not ask for a push.", "git push"),
        ("Read the files instead.", "git stash"),
    ):
        said(kiln, f"{rule}\n\nSaid after the agent tried to run `{command}`.")
    assert [proposal.lesson.count("\n") for proposal in list_proposals(kiln)] == [0, 0]


def test_a_rejection_in_one_project_hides_nothing_in_another(kiln):
    reject(kiln, said(kiln, WORDINGS[0], "a", project="a.io/shop"))
    assert said(kiln, WORDINGS[0], "b", project="a.io/shop").folded
    assert not said(kiln, WORDINGS[0], "c", project="a.io/blog").folded


def test_a_global_lesson_does_not_name_a_projects_note(kiln):
    write_note(kiln, "merger.md", "Lint first", WORDINGS[1], project="a.io/secret")
    assert said(kiln, WORDINGS[0]).body == WORDINGS[0]

import pytest

from reflect.index.corpus import Filter
from reflect.index.local import Index
from reflect.retrieval.search import search
from tests.support.builders import write_note
from tests.support.indexing import open_index
from tests.support.ranking import paths, write_lessons


def found(kiln, query, limit=10):
    with open_index(kiln) as corpus:
        return search(corpus, query, Filter(), limit)


def test_a_note_is_found_by_meaning_alone(kiln):
    write_lessons(kiln)
    best = found(kiln, "shrinking photos")[0]
    assert (best.path, best.why["keywords"]) == ("images.md", 0)


@pytest.mark.parametrize(
    ("wanted", "decoy"),
    [
        ("2.14.3", "2.14.30"),
        ("src/app/db.py", "src/db/app.py"),
        ("ERR_POOL_FULL", "err pool full"),
        ("数据库迁移", "迁移数据库"),
    ],
)
def test_the_exact_text_outranks_a_closer_looking_note(kiln, wanted, decoy):
    write_note(kiln, "decoy.md", decoy, f"{decoy} {decoy}")
    write_note(
        kiln,
        "exact.md",
        "Notes from Tuesday",
        f"We talked about lunch and the offsite, then {wanted} came up.",
    )
    assert paths(found(kiln, wanted)) == ["exact.md", "decoy.md"]


def test_a_long_note_is_one_row_that_shows_the_match(kiln):
    filler = "".join(f"Paragraph {number} says little. " for number in range(150))
    write_note(kiln, "long.md", "Handbook", f"{filler}The pager rota changes on Thursdays. {filler}")
    (hit,) = found(kiln, "pager rota")
    assert "pager rota changes" in hit.snippet


def test_scores_fall_from_at_most_one(kiln):
    write_lessons(kiln)
    scores = [hit.score for hit in found(kiln, "ERR_PNPM_OUTDATED_LOCKFILE", limit=3)]
    assert len(scores) == 3
    assert [1, *scores, 0] == sorted([1, *scores, 0], reverse=True)


def test_a_replaced_note_ranks_below_its_successor(kiln):
    write_note(kiln, "a.md", "Package manager", "Use npm.", replaced_by="b")
    write_note(kiln, "b.md", "Package manager", "Use pnpm from now on.")
    assert paths(found(kiln, "package manager")) == ["b.md", "a.md"]


def test_links_to_related_notes_do_not_match(kiln):
    write_note(kiln, "a.md", "Be brief", "Short answers.\n\nRelated: [[kubernetes]]")
    assert found(kiln, "kubernetes")[0].why["keywords"] == 0


def test_a_blank_query_finds_nothing(kiln):
    write_lessons(kiln)
    assert found(kiln, " \n") == []


@pytest.mark.parametrize("patient", [True, False])
def test_keywords_answer_before_anything_is_embedded(kiln, patient):
    write_lessons(kiln)
    with Index(kiln) as index:
        index.scan()
        with index.corpus(patient=patient) as corpus:
            assert paths(search(corpus, "timestamps", Filter(), 5)) == ["utc.md"]
            assert paths(search(corpus, "instead of", Filter(), 5)) == ["force.md"]

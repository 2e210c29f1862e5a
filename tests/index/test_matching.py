"""Keyword scores from memory are SQLite's own."""

import random

import pytest

from reflect.index import matching, reader
from reflect.index.corpus import Filter
from reflect.index.local import Index
from reflect.index.progress import silent
from tests.support.builders import write_note

WORDS = ["test", "tests", "tested", "cache", "db.py", "迁移", "useState", "हिन्दी", "the", "café", "rare"]


@pytest.mark.parametrize("where", [Filter(), Filter(shared_only=True), Filter(tags=("odd",))])
@pytest.mark.parametrize("few", [2, 2048], ids=["wide", "narrow"])
def test_the_arrays_give_the_scores_that_fts5_gives(kiln, monkeypatch, where, few):
    monkeypatch.setattr(reader, "_BLOCK", few)
    monkeypatch.setattr(matching, "_COMMON", 10)
    rng = random.Random(0)

    def text(most):
        return " ".join(rng.choices(WORDS, range(len(WORDS), 0, -1), k=rng.randint(1, most)))

    for number in range(40):
        body = f"{text(8)} {'filler ' * number * 5} <private>{text(2)}</private>"
        write_note(kiln, f"{number}.md", text(2), body, tags=["odd"] * (number % 2), private=number % 5 == 0)
    with Index(kiln) as index:
        index.scan()
        index.read_common_terms(silent)
        with index.corpus() as in_memory, index.corpus(patient=False) as in_sqlite:
            for phrases, limit in [(text(4).split(), limit) for limit in (1, 3, 50) * 7]:
                expected = in_sqlite.matching(phrases, where, limit)
                scores = in_memory.matching(phrases, where, limit)
                assert list(scores.values()) == pytest.approx(list(expected.values()), rel=1e-5)
                assert limit < 50 or scores.keys() == expected.keys()


def test_an_edit_changes_the_scores_at_once(kiln):
    with Index(kiln) as index:
        for word, expected in (("walrus", ["a.md"]), ("badger", [])):
            write_note(kiln, "a.md", "Animal", word)
            index.scan()
            with index.corpus() as corpus:
                assert list(corpus.matching(["walrus"], Filter(), 3)) == expected

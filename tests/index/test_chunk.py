import pytest
import tokenizers
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st

from reflect.config import DEFAULT_EMBEDDER
from reflect.index.chunk import chunks, prose
from reflect.kiln.notes import Note


def note(body, title="Deploys"):
    return Note("a.md", title, body, "")


def test_a_short_lesson_is_one_passage_with_its_title():
    assert chunks(note("Ship on Mondays.")) == ["Deploys\nShip on Mondays."]


def test_an_empty_note_is_found_by_its_title():
    assert chunks(note("")) == ["Deploys"]


def test_each_heading_starts_a_passage():
    body = "# Deploys\nIntro.\n## Staging\nAny time.\n## Production\nMondays."
    assert chunks(note(body)) == [
        "Deploys\nIntro.",
        "Deploys: Staging\nAny time.",
        "Deploys: Production\nMondays.",
    ]


@pytest.mark.parametrize(
    "code", ["```sh\n# comment\nls\n```", "~~~\n# comment\n~~~", "````\n```\n# comment\n````"]
)
def test_a_comment_in_a_fence_is_no_heading(code):
    labels = [passage.partition("\n")[0] for passage in chunks(note(f"{code}\n## After\nText."))]
    assert labels == ["Deploys", "Deploys: After"]


def test_an_edit_changes_only_its_own_section():
    body = "\n".join(f"## Part {number}\n" + f"Sentence {number} goes on. " * 30 for number in range(6))
    edited = body.replace("## Part 2\n", "## Part 2\nSomething new. ")
    assert len(set(chunks(note(edited))) - set(chunks(note(body)))) == 1


def test_the_closing_line_of_links_is_not_the_lesson():
    assert prose(note("Ship on Mondays.\n\nRelated: [[a/b]], [[c]]")) == "Ship on Mondays."
    assert prose(note("Related: see [[c]] for why.")) == "Related: see [[c]] for why."


@pytest.mark.parametrize(
    "sentence",
    [
        "The release train number {} leaves on Monday. ",
        "数据库迁移第{}步之前必须先备份",
        "배포하기 전에 {}번 테스트를 실행하세요 ",
        "Перед выпуском {} запустите все тесты. ",
        "x{} = foo_bar(baz[0], qux=0x1f3a);\n",
    ],
)
def test_passages_fit_the_embedder(sentence):
    tokenizer = tokenizers.Tokenizer.from_file(hf_hub_download(DEFAULT_EMBEDDER, "tokenizer.json"))
    tokenizer.padding = tokenizer.truncation = None
    encode = tokenizer.compile().encode
    passages = chunks(note("".join(map(sentence.format, range(200))), title=sentence * 40))
    assert max(len(encode(passage).ids) for passage in passages) <= 256


@given(st.text(), st.lists(st.text("abcdef", min_size=1, max_size=12), max_size=400))
def test_no_word_is_lost(title, words):
    passages = chunks(note(" ".join(words), title))
    assert passages
    assert set(words) <= set(" ".join(passages).split())

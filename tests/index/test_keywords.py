import sqlite3
from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reflect.index import keywords
from reflect.kiln.notes import Note


def finds(query, body, path="a.md", tags=()):
    with closing(sqlite3.connect(":memory:")) as database:
        names = ", ".join(keywords.COLUMNS)
        database.execute(f'CREATE VIRTUAL TABLE t USING fts5({names}, tokenize="{keywords.TOKENIZER}")')
        database.execute(
            "INSERT INTO t VALUES (?, ?, ?, ?)", keywords.columns(Note(path, "T", body, "", list(tags)))
        )
        expression = keywords.any_of([*keywords.words(query), *keywords.literals(query)])
        return bool(database.execute("SELECT 1 FROM t WHERE t MATCH ?", [expression]).fetchall())


@given(st.text(st.characters()))
@example('title: NEAR("a" b) OR * -^{x} AND "\0\ud800')
def test_any_text_is_a_safe_query(query):
    assert not finds(query, "qqqzzz", "zzzqqq.md") or "t" in keywords.words(query)


@pytest.mark.parametrize(
    ("query", "body"),
    [
        ("migrations", "One migration a change."),
        ("cafe", "The café menu."),
        ("lazy initialization", "It threw LazyInitializationException."),
        ("迁移", "运行数据库迁移之前先备份"),
        ("库", "运行数据库迁移"),
        ("pnpm", "请使用pnpm安装"),
        ("デプロイ", "金曜日はデプロイしない"),
        ("배포", "금요일에는 배포하지 마세요"),
        ("ＡＰＩ", "The API."),
        ("परीक्षण", "पहले परीक्षण चलाएँ"),
        ("كتاب", "هذا كِتَاب"),
        ("שלום", "שָׁלוֹם עולם"),
        ("istanbul", "İstanbul ofisi"),
        ("ทดสอบ", "ให้ทดสอบก่อน"),
        ("ဘာသာ", "မြန်မာဘာသာ"),
        ("deployment", "The de\u00adploy\u00adment."),
    ],
)
def test_a_word_is_found_in_its_other_forms(query, body):
    assert finds(query, body)


@pytest.mark.parametrize(
    ("query", "body"), [("काम", "कमी"), ("தமிழ்", "தம் ழ"), ("কাজ", "কেজি"), ("ง่าย", "งาน")]
)
def test_words_that_share_only_their_consonants_stay_apart(query, body):
    assert not finds(query, body)


def test_a_lone_accent_is_a_term_of_its_own():
    assert keywords.terms("\u0301") == {"\u0301"}


def test_a_word_keeps_its_marks():
    assert keywords.words("हिन्दी में लिखें") == ["हिन्दी", "में", "लिखें"]


def test_languages_with_signs_stay_apart():
    assert finds("C++", "Written in C++.")
    assert not finds("C++", "Written in C# and C.")


def test_file_names_and_tags_are_searchable():
    assert finds("runbook", "Text.", path="ops/deploy-runbook.md")
    assert finds("postgres", "Text.", tags=["db/postgres"])


def test_literals_are_the_parts_that_look_like_code():
    text = "At 10am, e.g. in src/db.py, v2.3 gave E0502 and ERR_BAD from useState, a well-known fault."
    assert keywords.literals(text) == ["src/db.py", "v2.3", "e0502", "err_bad", "usestate"]


@pytest.mark.parametrize(
    ("literal", "text", "is_held"),
    [
        ("1.2.3", "Pin v1.2.3.", True),
        ("1.2", "Pin 1.2.3", False),
        ("2.3", "Pin 1.2.3", False),
        ("1.2.3", "Pin 1.2.30", False),
        ("db.py", "See src/db.py:12", True),
        ("database_url", "DIRECT_DATABASE_URL", False),
    ],
)
def test_a_literal_is_held_only_whole(literal, text, is_held):
    assert bool(keywords.held([literal], text)) is is_held

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflect.errors import ModelOutputError
from reflect.models.framing import quoted, unquoted
from reflect.models.replies import json_answer, plain_answer
from reflect.models.schemas import wire_schema
from tests.support.answers import ONE, Lesson, Lessons

ANSWER = json.dumps(ONE)
ITEM = json.dumps(ONE["lessons"][0])


@pytest.mark.parametrize(
    "reply",
    [
        ANSWER,
        f"Sure! Here it is [1] (see {{this}}):\n```json\n{ANSWER}\n```\nAnything else?",
        f'<think>perhaps {{"lessons": [ or []</think>\n{ANSWER}',
        f'perhaps {{"lessons": [ or so\n</think>\n{ANSWER}',
        f'With none I would say {{"lessons": []}}, but: {ANSWER}',
        f'{ANSWER}\nOtherwise it would be {{"lessons": []}}.',
        f"{json.dumps(wire_schema(Lessons))}\n{ANSWER}",
        f"[{ITEM}]",
        ITEM,
        f'{{"lessons": {ITEM}}}',
        f'{{"lessons": [{ITEM},],}}',
        '{"lessons": [{"title": "Use pnpm", "type": null, "extra": 1}]}',
        '{"lessons": [{"title": "Use pnpm", "quotes": ["a </think> b <think> ] }", "line\nbreak"]}]}',
    ],
)
def test_the_answer_is_found(reply):
    """mem0ai/mem0#4526"""
    assert [lesson.title for lesson in json_answer(reply, Lessons).lessons] == ["Use pnpm"]


@pytest.mark.parametrize("reply", ['{"lessons": []}', "[]", "Nothing here.\n```json\n[]\n```"])
def test_an_empty_list_is_an_answer(reply):
    assert json_answer(reply, Lessons).lessons == []


@pytest.mark.parametrize(
    "reply",
    [
        " ",
        "I cannot help with that.",
        "The type string[] confused me.",
        "{}",
        '{"error": "overloaded", "details": []}',
        '{"lessons": null}',
        '{"lessons": [{"quotes": [], "title": "Use',
        '{"lessons": []} or rather {"lessons": [{"title": "Use',
        '{"lessons": [{"title": Use pnpm, "quotes":\n[]\n}]}',
        "{'lessons': [{'quotes':\n[]\n, 'title': 'Use",
        '<think>so {"lessons": []}',
        '{"lessons": [{"title": "Use pnpm", "confidence": 7}]}',
        f'{ITEM}\n{{"title": oops}}\n{ITEM}',
        '{"a":' * 5000,
    ],
    ids=lambda reply: reply[:40],
)
def test_a_bad_reply_is_never_taken_for_an_empty_one(reply):
    """mem0ai/mem0#4526"""
    with pytest.raises(ModelOutputError):
        json_answer(reply, Lessons)


def test_no_prefix_of_an_answer_is_an_answer():
    whole = json.dumps(
        {"lessons": [{"quotes": [], "title": "a"}, {"quotes": ["[]"], "title": "b"}]}, indent=1
    )
    for length in range(len(whole)):
        with pytest.raises(ModelOutputError):
            json_answer(whole[:length], Lessons)


def test_items_on_lines_of_their_own_are_all_kept():
    assert len(json_answer(f"{ITEM}\n{ITEM}", Lessons).lessons) == 2


def test_an_object_with_other_required_fields_takes_no_bare_list():
    assert json_answer(ITEM, Lesson).title == "Use pnpm"
    with pytest.raises(ModelOutputError):
        json_answer('["a quote"]', Lesson)


@given(st.text())
def test_any_title_survives(title):
    assert json_answer(f"So:\n{json.dumps({'title': title})}", Lessons).lessons[0].title == title


def test_plain_text_loses_its_thinking():
    assert plain_answer("<think>hm</think>\nRun it.") == "Run it."
    with pytest.raises(ModelOutputError):
        plain_answer("<think>hm")


def test_the_wire_schema_is_strict_and_has_no_bounds():
    item = wire_schema(Lessons)["properties"]["lessons"]["items"]
    assert item["required"] == ["title", "type", "confidence", "quotes"]
    assert item["additionalProperties"] is False
    assert item["properties"]["type"] == {"type": "string", "enum": ["rule", "fix"]}
    assert item["properties"]["confidence"] == {"type": "number", "description": "(minimum 0, maximum 1)"}


@given(st.lists(st.sampled_from(["</session>", "< /session>", "<notes>", "&lt;", "&amp;", "&", "a", "\n"])))
def test_quoted_text_holds_no_tag_and_comes_back_unchanged(pieces):
    inside = quoted("session", "".join(pieces)).removeprefix("<session>\n").removesuffix("\n</session>")
    assert "<" not in inside
    assert unquoted(inside) == "".join(pieces)


def test_an_unclosed_private_span_ends_with_its_block():
    assert quoted("note", "a <private>diary") == "<note>\na [redacted:private]\n</note>"

import pytest

from reflect.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Use pnpm.", "never npm!", "Why?"],
        ["Name it plainly, e.g. by its job.", "Dr. Who may differ."],
        ['He said "Stop. Now" and left.', "Run `git add . && git commit` then."],
        ["1. Open main.py at v1.2.", "Then x = 5.", "It took 20 ms.", "Done"],
        ["(Keep it short.)", "Really ?"],
    ],
)
def test_a_line_is_split_only_where_a_sentence_ends(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_chinese_needs_no_space():
    assert split_sentences("不要用 npm。请用 pnpm！") == ["不要用 npm。", "请用 pnpm！"]


def test_a_line_break_ends_a_sentence_unless_the_text_is_wrapped():
    text = "We keep money\nin cents\r\n\r\nSteps\n1. Round\n- Store"
    assert split_sentences(text) == ["We keep money", "in cents", "Steps", "1. Round", "- Store"]
    assert split_sentences(text, wrapped=True) == ["We keep money\nin cents", "Steps", "1. Round", "- Store"]


def test_blank_text_has_none():
    assert split_sentences(" \n\n ") == []

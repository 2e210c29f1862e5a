import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflect.index.embed import local_embedder
from reflect.recall.similar import alike, is_repeat, may_reverse, reverses

WORDINGS = [
    "Use pnpm, not npm.",
    "Always install packages with pnpm instead of npm.",
    "Don't use npm in this repo, use pnpm.",
    "We use pnpm here, never npm.",
    "Stop running npm install; this project uses pnpm.",
]
REVERSALS = [
    ("Use pnpm, not npm.", "Use npm, not pnpm."),
    ("Use pnpm, not npm.", "Use yarn, not npm."),
    ("Use npm.", "Use pnpm."),
    ("Use npm.", "Use pnpm instead of npm."),
    ("Prefer tabs over spaces.", "Prefer spaces over tabs."),
    ("Use tabs in Python files.", "Use spaces in Python files."),
    ("Never indent with tabs.", "Never indent with spaces."),
    ("Use tabs for Go and spaces for Python.", "Use spaces for Go and tabs for Python."),
    ("Squash before merging.", "Don't squash before merging."),
    ("Lint before you test.", "Test before you lint."),
    ("Run the linter, then the tests.", "Run the tests, then the linter."),
    ("Never force push.", "Force pushing is fine."),
    ("Always add docstrings.", "Don't always add docstrings."),
    ("Don't skip the hooks.", "Skip the hooks."),
    ("Never commit without asking.", "Commit without asking."),
    ("Never commit without asking.", "Never ask before you commit."),
    ("Keep lines under 100 characters.", "Keep lines under 120 characters."),
    ("Retry three times.", "Retry five times."),
    ("Pin numpy < 2.", "Pin numpy > 2."),
    ("Use Python 3.1.", "Use Python 3.10."),
    ("Write it in C.", "Write it in C++."),
    ("Delete with git branch -d.", "Delete with git branch -D."),
    ("Turn caching on in tests.", "Turn caching off in tests."),
    ("Enable strict mode in the compiler.", "Disable strict mode in the compiler."),
    ("Use semicolons.", "Omit semicolons."),
    ("Write more comments in the code.", "Write fewer comments in the code."),
    ("Make buckets public by default.", "Make buckets private by default."),
    ("Use just, not make.", "Use make, not just."),
    ("Pick option A.", "Pick option B."),
    ("提交前运行测试", "提交前不要运行测试"),
    ("Verwende immer Tabs zum Einrücken.", "Verwende nie Tabs zum Einrücken."),
    ("Utilise des tabulations dans les fichiers.", "Utilise pas des tabulations dans les fichiers."),
]


@pytest.mark.parametrize(
    "again",
    [
        "don’t use the staging DB",
        "No, please do not use staging db!",
        "Remember: **Don't** use the `staging` DB.",
    ],
)
def test_case_punctuation_and_politeness_make_no_new_lesson(again):
    assert is_repeat("Don't use the staging DB.", again)
    assert not may_reverse("Don't use the staging DB.", again)


@pytest.mark.parametrize(("old", "new"), REVERSALS)
def test_a_reversal_is_never_taken_for_agreement(old, new):
    """mem0ai/mem0#4536"""
    assert not is_repeat(old, new)
    assert may_reverse(old, new)
    assert may_reverse(new, old)


@pytest.mark.parametrize("wording", WORDINGS[1:])
def test_a_rewording_agrees_but_is_no_repeat(wording):
    assert not is_repeat(WORDINGS[0], wording)
    assert not may_reverse(WORDINGS[0], wording)


@pytest.mark.parametrize(("old", "new"), REVERSALS)
def test_a_plain_reversal_is_recognised(old, new):
    assert reverses(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Run the linter before every commit.", "Make sure to run the linter prior to committing."),
        ("Don't commit unless I ask.", "Only commit when I tell you to."),
        ("Run the tests with just test.", "Please run the test suite via just test from now on."),
    ],
)
def test_other_words_are_no_reversal(old, new):
    assert not reverses(old, new)


def found_alike(text, others):
    vectors = local_embedder().embed([text, *others])
    return [others[index] for index in alike(text, vectors[0], others, vectors[1:])]


def test_a_sixth_wording_is_like_the_other_five_and_nothing_else():
    """NousResearch/hermes-agent#81671"""
    others = ["Never force push to main.", *WORDINGS, "Ask before adding packages."]
    assert sorted(found_alike("pnpm is the package manager, so avoid npm.", others)) == sorted(WORDINGS)


def test_rules_on_one_topic_stay_apart():
    others = ["Name test files after their module.", "Don't mock the database in tests."]
    assert found_alike("Run the tests before every push.", others) == []


def test_without_vectors_shared_words_decide():
    assert alike("Use npm, never pnpm.", None, ["Store times in UTC.", "Use pnpm, not npm."], None) == [1]


@given(st.text(), st.text())
def test_the_order_of_two_statements_does_not_matter(a, b):
    assert is_repeat(a, a)
    assert is_repeat(a, b) == is_repeat(b, a)
    assert may_reverse(a, b) == may_reverse(b, a)

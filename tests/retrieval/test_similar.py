import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflect.retrieval.similarity import is_repeat, may_reverse, restates, reverses, seems_opposed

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


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Store timestamps in UTC.", "Never store timestamps in UTC."),
        ("Squash before merging.", "Don't squash before merging."),
        ("Use pnpm, not npm.", "Use npm, not pnpm."),
        ("Use npm.", "Use pnpm instead of npm."),
        ("Never force push.", "Force pushing is fine."),
        ("Keep lines under 100 characters.", "Keep lines under 120 characters."),
        ("Retry three times.", "Retry five times."),
        ("提交前运行测试", "提交前不要运行测试"),
    ],
)
def test_an_added_negation_or_another_number_is_a_certain_reversal(old, new):
    assert reverses(old, new)
    assert reverses(new, old)
    assert seems_opposed(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Run the linter before every commit.", "Make sure to run the linter prior to committing."),
        ("Don't commit unless I ask.", "Only commit when I tell you to."),
        ("Run the tests with just test.", "Please run the test suite via just test from now on."),
        ("Store timestamps in UTC.", "Save timestamps in UTC."),
        ("Never commit secrets.", "Keep secrets out of git."),
        ("Ask before deleting files.", "Ask before removing files."),
        ("Run the tests before pushing.", "Run the tests when pushing."),
        ("Run the tests.", "Never run the tests in parallel."),
        ("Never commit to main.", "Commit to a branch, not to main."),
        ("Never delete files.", "Do not delete files."),
        ("提交前运行测试", "不要修改数据库"),
    ],
)
def test_other_words_are_no_reversal(old, new):
    assert not reverses(old, new)
    assert not reverses(new, old)


@pytest.mark.parametrize(("old", "new"), REVERSALS)
def test_a_reversal_is_never_a_restatement(old, new):
    assert not restates(new, old)


@pytest.mark.parametrize(
    ("said", "is_certain"),
    [
        ("Always run the linter before you commit.", True),
        ("Run the linter and the type checker before every commit.", False),
        ("Run the tests before every commit.", False),
        ("Run the linter.", False),
    ],
)
def test_a_restatement_is_certain_only_with_nothing_new_and_little_missing(said, is_certain):
    assert restates(said, "Run the linter before every commit.") == is_certain


@given(st.text(), st.text())
def test_the_order_of_two_statements_does_not_matter(a, b):
    assert is_repeat(a, a)
    assert is_repeat(a, b) == is_repeat(b, a)
    assert may_reverse(a, b) == may_reverse(b, a)
    assert reverses(a, b) == reverses(b, a)

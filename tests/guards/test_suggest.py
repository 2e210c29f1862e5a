import pytest

from reflect.guards.suggest import suggest_guard

TEST_FILES = ["*_test.*", "test_*.*", "*.test.*", "*.spec.*", "tests/"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Use pnpm, not npm", {"command": ["npm"]}),
        ("Use uv instead of pip", {"command": ["pip"]}),
        ("Don't use pip or poetry, use uv", {"command": ["pip", "poetry"]}),
        ("Always use pnpm for installs", {"command": ["npm", "yarn", "bun"]}),
        ("Use `uv` here, or poetry", {"command": ["pip", "pipenv"]}),
        ("When an endpoint is added, list it in the wiki", {"finish": True}),
        ("Write log messages in lower case", {"file": ["*"]}),
        ("Keep the UI plain", {"file": ["*.tsx", "*.jsx", "*.vue", "*.svelte", "*.html", "*.css"]}),
        ("Never amend a pushed commit", {"command": ["git commit --amend"]}),
        ("Never automatically commit or push", {"command": ["git commit", "git push"]}),
        ("Never squash commits", {"command": ["git commit"], "action": "remind"}),
        ("Prefer pnpm over npm", {"command": ["npm"]}),
        ("Use uv run pytest instead of pytest", {"command": ["pytest"]}),
        ("Never amend", {"command": ["git commit --amend"]}),
        ("Never run `make clean`", {"command": ["make clean"]}),
        ("Never run terraform apply without asking", {"command": ["terraform apply"]}),
        ("Run the linter before pushing", {"command": ["git push"]}),
        ("Run `make lint` before `git push`", {"command": ["git push"]}),
        ("Build before committing or pushing", {"command": ["git commit", "git push"]}),
        ("Rebase before opening a pull request", {"command": ["gh pr create"]}),
        ("Write commit messages in French", {"command": ["git commit"], "action": "remind"}),
        ("Run the linter before saying it is done", {"finish": True}),
        ("Add a test for every bug fix", {"finish": True}),
        ("Never edit db/schema.sql by hand", {"file": ["db/schema.sql"]}),
        ("Don't modify package-lock.json", {"file": ["package-lock.json"]}),
        ("In tests, build rows with the factory", {"file": TEST_FILES}),
    ],
)
def test_the_words_name_the_action(title, expected):
    assert suggest_guard(title).as_fields() == expected


@pytest.mark.parametrize(
    "title",
    [
        "Store timestamps in UTC",
        "Use Node.js 20",
        "Use npm ci",
        "No need to run the tests before committing",
        "You don't have to ask before pushing",
        "Tables must look right in VS Code",
        "Run the tests with tox",
        "Run `pytest -x`, not `pytest`",
        "Do not put secrets in git",
        "Send push notifications through the queue",
        "Keep rows small, because we commit them in batches",
    ],
)
def test_most_lessons_name_none(title):
    assert suggest_guard(title) is None


def test_the_body_speaks_where_the_title_does_not():
    assert suggest_guard("Package manager", "We have one lockfile. Never use yarn.").command == ("yarn",)


def test_the_refused_call_names_the_action_without_its_operands():
    guard = suggest_guard("Keep the local database", refused=["cd app && docker compose down -v | tail"])
    assert guard.as_fields() == {"command": ["docker compose down"]}
    assert suggest_guard("Stay in this folder", refused=["cd .. && ls"]) is None

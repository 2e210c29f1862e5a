"""Tags for what a lesson is about."""

import re

_TOPICS = {
    "git": r"git|commit\w*|branch\w*|rebase|squash\w*|push|stash|prs?|pull requests?|worktrees?",
    "testing": r"tests?|testing|pytest|jest|vitest|mocks?|fixtures?|e2e|assert\w*|playwright",
    "dependencies": r"dependenc\w+|deps|npm|pnpm|yarn|pip|uv|poetry|cargo|lock ?file",
    "database": r"database|db|sql\w*|postgres\w*|mysql|migrations?|quer(?:y|ies)",
    "api": r"apis?|endpoints?|graphql|grpc|webhooks?|openapi",
    "deployment": r"deploy\w*|releases?|prod|production|staging|docker\w*|kubernetes|k8s|kubectl"
    r"|terraform|helm",
    "ci": r"ci|github actions|jenkins",
    "code-style": r"lint\w*|formatter|indent\w*|naming|camelcase|snake_case|semicolons?|imports"
    r"|type hints|tabs",
    "errors": r"errors?|exceptions?|unwrap|panic",
    "logging": r"logs|logging|logger|log (?:lines?|messages?)",
    "security": r"secrets?|credentials?|auth|passwords?|pii|encrypt\w*|permissions?",
    "docs": r"docs|documentation|readme|changelog|docstrings?|comments",
    "ui": r"ui|css|components?|tailwind|accessibility|buttons?",
    "config": r"config\w*|settings|env vars?|environment variables?",
    "writing": r"tone|spelling|wording|emails?|newsletters?|headings?|citations?|captions?|prose"
    r"|bullets?|brand",
}
_PATTERNS = {topic: re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for topic, words in _TOPICS.items()}


def topics_of(text: str) -> list[str]:
    """The first two that the text names."""
    places = {topic: found.start() for topic, pattern in _PATTERNS.items() if (found := pattern.search(text))}
    return sorted(places, key=places.__getitem__)[:2]

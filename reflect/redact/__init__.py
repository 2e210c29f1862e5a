"""Removing secrets, personal data and `<private>` spans from text. docs/privacy.md has the rules."""

from collections.abc import Collection, Iterable

from reflect.redact._private import has_stray_closing_tag, private_spans
from reflect.redact._spans import PLACEHOLDER_START, Span, repeats, replaced

__all__ = ["PLACEHOLDER_START", "has_stray_closing_tag", "redact", "secrets_in", "without_private_spans"]

# A placeholder can uncover a value that was glued to the one it replaced. The bound keeps the time linear.
_PASSES = 6


def redact(text: str, known: Collection[str] = ()) -> str:
    """`text` with placeholders for its secrets, and for `known` ones that `secrets_in` found elsewhere."""
    from reflect.redact import _rules

    for _ in range(_PASSES):
        secrets = _secret_spans(text)
        spans = [*private_spans(text), *secrets, *_rules.find(text, personal=True)]
        spans += repeats(text, _distinctive(text, secrets).union(known))
        if not spans:
            break
        text = replaced(text, spans)
    return text


def without_private_spans(text: str) -> str:
    """`text` with a placeholder for each `<private>` span. It is cheap, since it looks for no secrets."""
    return replaced(text, private_spans(text))


def secrets_in(text: str) -> set[str]:
    """The secrets in `text` that can be removed wherever they recur, which leaves out a plain word."""
    return _distinctive(text, _secret_spans(text))


def _secret_spans(text: str) -> list[Span]:
    # Imported here, since compiling their patterns is the whole cost of this package.
    from reflect.redact import _assignments, _private_keys, _randomness, _rules, _tables

    spans = [*_private_keys.find(text), *_rules.find(text, personal=False)]
    return spans + [span for finder in (_assignments, _tables, _randomness) for span in finder.find(text)]


def _distinctive(text: str, spans: Iterable[Span]) -> set[str]:
    from reflect.redact._values import is_distinctive

    values = {text[span.start : span.end] for span in spans}
    return {value for value in values if is_distinctive(value) and PLACEHOLDER_START not in value}

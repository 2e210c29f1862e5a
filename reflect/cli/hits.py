"""Printing the notes that `search` and `recall` found."""

from collections.abc import Sequence
from pathlib import Path

from reflect.cli import output
from reflect.retrieval.hit import Hit
from reflect.text import squeeze


def show_hits(hits: Sequence[tuple[Hit, Path | None]], nothing: str, *, explain: bool, as_json: bool) -> None:
    """Each hit comes with its kiln, if there is more than one that it could be from."""
    if as_json:
        output.emit([_row(hit, kiln, explain) for hit, kiln in hits])
        return
    if not hits:
        output.note(nothing)
    for number, (hit, kiln) in enumerate(hits):
        if number:
            output.say()
        output.say(squeeze(hit.title), "bold")
        output.say(f"  {kiln / hit.path if kiln else hit.path}  ({hit.score:.2f})", "cyan")
        if hit.snippet:
            output.say(f"  {squeeze(hit.snippet)}")
        if explain:
            output.say("  " + ", ".join(_signal(name, value) for name, value in hit.why.items()), "dim")


def _row(hit: Hit, kiln: Path | None, explain: bool) -> dict[str, object]:
    row = {"path": hit.path, "title": hit.title, "score": round(hit.score, 4), "snippet": hit.snippet}
    return row | ({"kiln": str(kiln)} if kiln else {}) | ({"why": hit.why} if explain else {})


def _signal(name: str, value: float | str) -> str:
    return f"{name} {value:.2f}" if isinstance(value, float) else f"{name} {value}"

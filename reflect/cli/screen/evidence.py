"""What a proposal rests on: the person's words with the exchange around them, or the file that states it."""

from collections.abc import Iterator, Sequence

from reflect.cli.screen.rows import Row, row
from reflect.kiln.proposal import Proposal
from reflect.kiln.review_data import Evidence
from reflect.retrieval.similarity import is_repeat
from reflect.text import clip

_QUOTES_SHOWN = 3
_CONTEXT_CHARS = 140


def evidence_rows(proposal: Proposal) -> Iterator[Row]:
    if files := proposal.document.phrases("imported_from"):
        yield row(", ".join(files), "dim", " from │ ")
    said = [item for item in proposal.evidence if item.session or not files]
    if proposal.seen > 1 or proposal.wordings:
        yield from _gathered_rows(proposal, said)
    else:
        yield from _exchange_rows(said)


def _gathered_rows(proposal: Proposal, evidence: Sequence[Evidence]) -> Iterator[Row]:
    """Every quote with its day, and under it the wording that was drafted from it, if that is another."""
    drafted = {wording.quotes[-1]: wording.title for wording in proposal.wordings if wording.quotes}
    shown = [proposal.title]
    for item in sorted(evidence, key=lambda item: item.at):
        yield row(item.quote, "italic", f"{item.at[:10] or 'you':>10} │ ")
        title = drafted.get(item.quote)
        if title and not any(is_repeat(title, other) for other in (item.quote, *shown)):
            shown.append(title)
            yield row(title, "dim", f"{'as':>10} │ ")
    for wording in proposal.wordings:
        if not wording.quotes:
            yield row(wording.title, "dim", f"{'as':>10} │ ")


def _exchange_rows(evidence: Sequence[Evidence]) -> Iterator[Row]:
    shown = evidence[:_QUOTES_SHOWN]
    for number, item in enumerate(shown):
        is_command = item.after.startswith(("failed: ", "worked: "))
        if item.before and item.before not in (other.before for other in shown[:number]):
            is_short = len(item.before) < _CONTEXT_CHARS + 10
            yield row(item.before if is_short else "…" + item.before[-_CONTEXT_CHARS:], "dim", "agent │ ")
        yield row(item.quote, "italic", "  ran │ " if is_command else "  you │ ")
        if item.after and item.after not in (other.after for other in shown[number + 1 :]):
            yield row(clip(item.after, _CONTEXT_CHARS), "dim", "      │ " if is_command else "agent │ ")
    if len(evidence) > len(shown):
        yield row(f"and {len(evidence) - len(shown)} more", "dim", "      │ ")

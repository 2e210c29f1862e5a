"""What a model reviewer is told of the kiln and the project. All of it is cleared to leave."""

from collections.abc import Sequence
from contextlib import suppress

from reflect.errors import BusyError, StoreError
from reflect.index.corpus import Filter
from reflect.kiln import outgoing
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.kiln.outgoing import cleared_text
from reflect.retrieval import client
from reflect.review.digest import without_pasted
from reflect.review.echoes import sentences_said
from reflect.review.prompt import Known
from reflect.staging import pool as pools
from reflect.staging.decided import history_of
from reflect.staging.instruction_files import instructions_in
from reflect.staging.links import notes_at
from reflect.staging.rule import BUILTIN, Rule
from reflect.text import clip
from reflect.transcripts.session import Session

_NOTES_TOLD = 6
_TITLES_TOLD = 30
_HINTS_TOLD = 15
_REJECTIONS_TOLD = 20
_INSTRUCTION_CHARS = 6000
_TURNS_SEARCHED = 40
_TURN_CHARS = 600


def known_to(kiln: Kiln, session: Session, start: int, project: str | None) -> Known:
    turns = [message.text for message in session.messages[start:] if message.role == "human"]
    said = [" ".join(without_pasted(turn))[:_TURN_CHARS] for turn in turns]
    covers = kiln.project_named(project).covers
    rejections = [made for made in history_of(kiln).rejections if covers(made.project)][:_REJECTIONS_TOLD]
    with pools.opened(kiln, project) as pool:
        rules = list(pool.heard_in(sentences_said(session, start)))
    pending = [rule.proposal.title for rule in rules if rule.proposal and not rule.proposal.folded]
    hinted = [_title_of(rule) for rule in rules if not rule.proposal]
    return Known(
        notes=_nearest_notes(kiln, said, project),
        pending=[cleared_text(title) for title in pending[:_TITLES_TOLD]],
        rejected=[(cleared_text(made.title), cleared_text(made.reason)) for made in rejections],
        hints=[cleared_text(title) for title in hinted[:_HINTS_TOLD]],
        instructions=clip("\n\n".join(instructions_in(session.cwd).values()), _INSTRUCTION_CHARS),
    )


def _nearest_notes(kiln: Kiln, said: Sequence[str], project: str | None) -> list[Note]:
    """Those that a turn restates or reverses come first, then the nearest to the session as a whole."""
    turns = sorted(said, key=len, reverse=True)[:_TURNS_SEARCHED]
    where = Filter.for_agent(project)
    with suppress(StoreError, BusyError):
        related = [hit for hits in client.related(kiln, turns, where=where) for hit in hits]
        hits = sorted(related, key=lambda hit: -hit.score)
        hits += client.search(kiln, " ".join(said)[:2000], limit=3, where=where).hits
        paths = list(dict.fromkeys(hit.path for hit in hits))[:_NOTES_TOLD]
        return outgoing.all_cleared(kiln, notes_at(kiln, paths), "model")
    return []


def _title_of(hint: Rule) -> str:
    return max(hint.drafts, key=lambda draft: (draft.review.reviewer != BUILTIN, draft.confidence or 0)).title

"""Finding the accepted critique learnings that bear on a task."""

from dataclasses import replace

from reflect import projects
from reflect.index import keywords
from reflect.index.corpus import Filter
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import Note
from reflect.kiln.outgoing import all_cleared, cleared_text
from reflect.lesson_body import lesson_of
from reflect.retrieval import client

_CANDIDATES = 8
_STATEMENT_CHARS = 600
_LEAST_COSINE = 0.35
_LEAST_SHARED_WORDS = 2  # when there is no embedder


def relevant_learnings(kiln: Kiln, task: str) -> list[Note]:
    """Best first, and cleared for a model. With none accepted, nothing is embedded."""
    where = replace(Filter.for_agent(projects.project_of(current_folder())), kinds=("critique",))
    notes = {note.path: note for note in all_cleared(kiln, client.select(kiln, where), "model")}
    task = cleared_text(task)[:_STATEMENT_CHARS]
    if len(notes) > _CANDIDATES:
        hits = client.search(kiln, task, limit=_CANDIDATES, where=where).hits
        notes = {hit.path: notes[hit.path] for hit in hits if hit.path in notes}
    statements = [f"{note.title}\n{lesson_of(note.body)}"[:_STATEMENT_CHARS] for note in notes.values()]
    vectors = client.embed(kiln, [task, *statements]) if notes else None
    if vectors is None:
        asked = keywords.terms(task)
        scores = [len(asked & keywords.terms(statement)) / _LEAST_SHARED_WORDS for statement in statements]
    else:
        scores = (vectors[1:] @ vectors[0] / _LEAST_COSINE).tolist()
    ranked = sorted(zip(scores, notes, strict=True), reverse=True)
    return [notes[path] for score, path in ranked if score >= 1]

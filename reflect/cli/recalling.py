"""What `reflect recall` does, over every kiln that serves the current folder."""

from contextlib import suppress

from reflect import routing
from reflect.cli import output
from reflect.cli.hits import show_hits
from reflect.errors import NotFoundError, TargetError
from reflect.kiln.kiln import Kiln, current_folder, open_kiln
from reflect.kiln.lookup import find_note
from reflect.kiln.notes import Note
from reflect.ledger import usage
from reflect.retrieval import delivery, feedback
from reflect.retrieval.briefing import brief
from reflect.retrieval.interface import Question
from reflect.text import counted, squeeze


def kilns_here(opened: Kiln, *, is_named: bool) -> list[Kiln]:
    """The kilns that a hook here would draw on. A kiln that the person named stands alone."""
    roots = [] if is_named else routing.kilns_for_recall(current_folder())
    others = roots[1:] if roots[:1] == [str(opened.root)] else []
    return [opened, *(kiln for kiln in map(open_kiln, others) if kiln.settings.enabled)]


def show_recalled(kilns: list[Kiln], question: Question, session: str, *, as_json: bool) -> None:
    with output.progress("Indexing") as progress:
        found, answers = delivery.preview(kilns, question, session, progress)
    for notice in dict.fromkeys(notice for answer in answers for notice in answer.notices):
        output.warn(notice)
    hits = [(each.hit, each.kiln.root if len(kilns) > 1 else None) for each in found]
    show_hits(hits, "No note applies.", explain=question.explain, as_json=as_json)
    for note in (note for answer in answers for note in answer.left_out):
        output.note(f"Left out: {squeeze(note.title)} ({note.path}). {note.reason}")


def show_briefing(kilns: list[Kiln], agent: str, session: str, *, as_json: bool) -> None:
    briefing = brief(kilns, folder=current_folder(), agent=agent, session=session)
    if as_json:
        parts = {"pinned": briefing.pinned, "lessons": briefing.lessons, "left_out": briefing.left_out}
        output.emit({"text": briefing.text} | {name: list(map(_row, notes)) for name, notes in parts.items()})
        return
    if briefing.text:
        output.say(briefing.text)
    else:
        output.note("A session here starts with no briefing: no lesson or pinned note is due.")
    if briefing.left_out:
        output.note(f"{counted(len(briefing.left_out), 'lesson')} did not fit in `briefing_chars`.")


def mark_wrong(kilns: list[Kiln], name: str, prompt: str | None, *, as_json: bool) -> None:
    kiln, note = _find(kilns, name)
    marks = feedback.mark_wrong(kiln, note, prompt)
    if as_json:
        output.emit(_row(note) | {"marks": marks})
        return
    output.say(f"{note.path} will stay away from prompts like that one, and must fit others more closely.")


def unmark(kilns: list[Kiln], name: str, *, as_json: bool) -> None:
    kiln, note = _find(kilns, name)
    usage.forget_wrong(kiln.ledger, note.key)
    if as_json:
        output.emit(_row(note) | {"marks": 0})
    else:
        output.say(f"{note.path} is no longer marked as wrong for any prompt.")


def _find(kilns: list[Kiln], name: str) -> tuple[Kiln, Note]:
    for kiln in kilns[:-1]:
        with suppress(NotFoundError, TargetError):
            return kiln, find_note(kiln.root, name)
    return kilns[-1], find_note(kilns[-1].root, name)


def _row(note: Note) -> dict[str, object]:
    return {"path": note.path, "title": note.title}

"""The text that a hook adds to a prompt: find the place, choose, offer and record."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress

from reflect.errors import BusyError, InputError, ReflectError, WriteError
from reflect.index.local import Index
from reflect.index.progress import Progress, silent
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.notes import read_note
from reflect.retrieval import client
from reflect.retrieval.hit import Hit
from reflect.retrieval.interface import Question, Results
from reflect.retrieval.offer import make_offer
from reflect.retrieval.recall import Place, Recalled, applying, still_in_force
from reflect.retrieval.remote import NoWatcherError, RemoteRetrieval

_Folder = str | os.PathLike[str] | None
_CATCH_UP_SECONDS = 0.3  # enough for a small kiln's first catalog; the next prompt carries on
_OTHER_WATCHER_SECONDS = 0.3
_giving = threading.Lock()  # the ledger is written after the reply, and the next prompt must see it


def deliver(
    places: Sequence[Place],
    prompt: str,
    session: str,
    choose: Callable[[Place], list[Recalled]],
    hand_over: Callable[[str], bool] = bool,
) -> str:
    """The block for a prompt, or "". The watcher and the hook's fallback both come through here.

    There is a place for each kiln, the project's own first. `choose` finds the notes that apply in one. They
    count as recalled only if `hand_over` says that the agent has received the block.
    """
    first, *others = places
    found = choose(first) if first.kiln.settings.enabled else []
    for place in others:
        with suppress(ReflectError):  # a fault in one kiln must not silence another
            found += choose(place) if first.kiln.settings.enabled and place.kiln.settings.enabled else []
    if not found:
        hand_over("")
        return ""
    with _giving:
        offer = make_offer(found, session, first.kiln.settings.recall_chars)
        if hand_over(offer.text):
            offer.record(session, prompt)
    return offer.text


def for_prompt(
    kiln: Kiln,
    prompt: str,
    *,
    folder: _Folder,
    session: str,
    agent: str = "",
    also: Sequence[str] = (),
    keywords_only: bool = False,
) -> str:
    """The block of notes that apply and that the session has not had, or "". They count as recalled.

    `also` names further kilns by their roots. With `keywords_only` it waits for no lock, no embedder and no
    vector store.
    """
    own = Place.at(kiln, folder, agent)

    def choose(place: Place) -> list[Recalled]:
        if not keywords_only:
            return _recalled(place, client.ask(place.kiln, Question(prompt, place.folder, agent)).hits)
        answer = None if place is own else from_its_watcher(place, prompt)
        return by_keywords(place, prompt) if answer is None else answer

    with ExitStack() as opened:
        places = [own]
        for root in also:
            with suppress(ReflectError):
                other = open_kiln(root).for_folder(own.folder)
                opened.enter_context(closing(other.ledger))
                places.append(Place.at(other, own.folder, agent))
        return deliver(places, prompt, session, choose)


def preview(
    kilns: Sequence[Kiln], question: Question, session: str = "", progress: Progress = silent
) -> tuple[list[Recalled], list[Results]]:
    """What the hook would give, and each kiln's own answer. Only with a `session` does it count as given."""
    answers = [client.ask(kiln, question, progress) for kiln in kilns]
    found = [
        each
        for kiln, answer in zip(kilns, answers, strict=True)
        for each in _recalled(Place.for_showing(kiln, question), answer.hits)
    ]
    offer = make_offer(found, session, kilns[0].settings.recall_chars)
    if session:
        offer.record(session, question.prompt)
    return offer.notes, answers


def from_its_watcher(place: Place, prompt: str) -> list[Recalled] | None:
    """What the kiln's watcher finds at once. None if it has none, or a slow one."""
    question = Question(prompt, place.folder, place.agent, at_once=True)
    try:
        answer = RemoteRetrieval(place.kiln, silent, _OTHER_WATCHER_SECONDS).recall(question)
    except NoWatcherError:
        return None
    return _recalled(place, answer.hits)


def by_keywords(place: Place, prompt: str) -> list[Recalled]:
    """What the catalog alone finds, after a moment's catching up."""

    def chosen() -> list[Recalled]:
        with suppress(BusyError, WriteError):  # then what is there has to do
            index.scan(seconds=_CATCH_UP_SECONDS)
        with index.corpus(patient=False) as corpus:
            return applying(corpus, place, prompt)

    with Index(place.kiln, wait=0.1) as index:
        return index.repairing(chosen)


def _recalled(place: Place, hits: list[Hit]) -> list[Recalled]:
    by_path, notes = {hit.path: hit for hit in hits}, []
    for path in by_path:
        with suppress(FileNotFoundError, InputError):
            notes.append(read_note(place.kiln.root, path))
    return [Recalled(place.kiln, note, by_path[note.path]) for note in still_in_force(place, notes)]

"""What can be asked of an open index, in this process or in the watcher. Requests and answers are JSON."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from reflect.api import offers
from reflect.index.corpus import Corpus, Filter
from reflect.index.local import Index
from reflect.index.progress import Progress
from reflect.kiln.kiln import Kiln
from reflect.recall.hit import Hit
from reflect.recall.ranking import search
from reflect.recall.related import related

Message = dict[str, Any]


def sync(index: Index, request: Message, progress: Progress) -> Message:
    changes = index.scan(again=request["rebuild"], progress=progress)
    embedded = index.embed(progress)
    index.store(progress)
    with index.corpus() as corpus:
        notes = corpus.size()
    counts = {"notes": notes, "added": changes.added, "changed": changes.changed, "removed": changes.removed}
    warnings = changes.skipped + index.problems()
    return counts | {"embedded": embedded, "warnings": warnings, "notices": index.notices()}


def purge(index: Index, request: Message, progress: Progress) -> Message:
    index.purge()
    return {}


def query(index: Index, request: Message) -> Message:
    """The caller has caught the index up. What is shared follows the asker's settings."""
    kiln = replace(index.kiln, settings=index.kiln.settings.model_copy(update=request["settings"]))
    with index.corpus(kiln.settings) as corpus:
        found = QUERIES[request["op"]](corpus, kiln, request)
    return {"hits": [[vars(hit) for hit in hits] for hits in found], "notices": index.notices()}


def _search(corpus: Corpus, kiln: Kiln, request: Message) -> list[list[Hit]]:
    return [search(corpus, request["query"], _filter(request), request["limit"])]


def _related(corpus: Corpus, kiln: Kiln, request: Message) -> list[list[Hit]]:
    return [related(corpus, text, _filter(request)) for text in request["texts"]]


def _recall(corpus: Corpus, kiln: Kiln, request: Message) -> list[list[Hit]]:
    place = offers.Place(kiln, request["folder"], request["project"])
    found = offers.applying(corpus, place, request["prompt"])
    fitted = offers.rendered([note for _, note in found], kiln.settings.recall_chars).keys
    return [[hit for hit, note in found if note.key in fitted]]


def _filter(request: Message) -> Filter:
    fields = request["where"]
    return Filter(**fields | {"tags": tuple(fields["tags"]), "kinds": tuple(fields["kinds"])})


QUERIES: dict[str, Callable[[Corpus, Kiln, Message], list[list[Hit]]]] = {
    "search": _search,
    "related": _related,
    "recall": _recall,
}
CHORES: dict[str, Callable[[Index, Message, Progress], Message]] = {"sync": sync, "purge": purge}

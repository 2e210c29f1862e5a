"""Notes and questions that the tests of the index and the watcher share."""

from contextlib import contextmanager

from reflect.index.corpus import Filter
from reflect.index.local import Index
from reflect.retrieval import client
from tests.support.builders import write_note

PNPM_PROMPT = "install the lodash package with npm or pnpm"
PNPM_TITLE = "Install packages with pnpm"
PNPM_BODY = "Install packages with pnpm, never with npm."


def write_pnpm(kiln, path="pnpm.md", **fields):
    return write_note(kiln, path, PNPM_TITLE, PNPM_BODY, **fields)


def write_three(kiln):
    write_pnpm(kiln)
    write_note(kiln, "food/potatoes.md", "Roast potatoes", "Parboil them, then roast them in goose fat.")
    write_note(kiln, "boats.md", "Mooring", "Tie the dinghy to the jetty with a bowline.")


def write_many(kiln, count):
    for number in range(count):
        write_note(kiln, f"many/{number}.md", f"Entry {number}", f"The reading on day {number} was normal.")


@contextmanager
def open_index(kiln):
    """The kiln's notes, caught up, in this process."""
    with Index(kiln) as index:
        index.repairing(index.catch_up)
        with index.corpus() as corpus:
            yield corpus


def found(kiln, query, limit=10, **where):
    return [hit.path for hit in client.search(kiln, query, limit=limit, where=Filter(**where)).hits]


def recalled(kiln, prompt=PNPM_PROMPT, **options):
    return [hit.path for hit in client.recall(kiln, prompt, **options).hits]


def cache_files(kiln):
    return [path for path in kiln.cache_folder.rglob("*") if path.is_file()]


def store_folders(kiln):
    return sorted(kiln.cache_folder.glob("*-store-*"))

"""A small kiln of lessons."""

from tests.support.builders import write_note

LESSONS = {
    "tests": (
        "Run the tests with just test",
        "Use `just test`, not pytest directly. It starts the database first.",
    ),
    "pnpm": (
        "Use pnpm, not npm",
        "Install packages with pnpm. CI fails with ERR_PNPM_OUTDATED_LOCKFILE otherwise.",
    ),
    "utc": (
        "Store timestamps in UTC",
        "Save every timestamp in UTC and convert it to local time only for display.",
    ),
    "force": (
        "Never force push to main",
        "Main is shared. Revert a bad commit instead of rewriting history.",
    ),
    "images": (
        "Resize uploads in the worker",
        "Thumbnails are made by a background job, never in the request.",
    ),
}


def write_lessons(kiln, names=LESSONS):
    for name in names:
        write_note(kiln, f"{name}.md", *LESSONS[name])


def paths(hits):
    return [hit.path for hit in hits]


class Watched:
    """A real corpus that records the texts it embeds."""

    def __init__(self, corpus):
        self._corpus, self.embedded = corpus, []

    def __getattr__(self, name):
        return getattr(self._corpus, name)

    def embed(self, texts):
        self.embedded += texts
        return self._corpus.embed(texts)

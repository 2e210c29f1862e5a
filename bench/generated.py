"""Scratch kilns of generated notes, for the benchmarks of indexing and latency."""

import itertools
import os
import random
import re
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

from reflect.kiln.create import init_kiln

REFLECT = str(Path(sys.executable).with_name("reflect"))
_KEPT = ("PATH", "LANG", "HF_", "SSL_CERT", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


@contextmanager
def scratch_kiln(kept=None):
    """A new kiln, and a new home for this process and those that it starts. In `kept`, they last."""
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    for name in [name for name in os.environ if not name.upper().startswith(_KEPT)]:
        del os.environ[name]
    with nullcontext(str(kept)) if kept else tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        os.environ["REFLECT_KILN"] = f"{scratch}/kiln"
        yield init_kiln(f"{scratch}/kiln").kiln


@cache
def _vocabulary():
    """The words of Python's own manual, as often as it uses them."""
    counts = Counter(re.findall(r"[a-z]+", " ".join(topics.values()).lower()))
    return list(counts), list(itertools.accumulate(counts.values()))


def sentence(rng, length=12):
    words, weights = _vocabulary()
    return " ".join(rng.choices(words, cum_weights=weights, k=length)).capitalize() + "."


def write_notes(kiln, count):
    """Each has a title and about 130 words, which make one passage."""
    rng = random.Random(count)
    for number in range(count):
        path = kiln.root / f"folder-{number % 50}" / f"note-{number}.md"
        path.parent.mkdir(exist_ok=True)
        body = " ".join(sentence(rng) for _ in range(11))
        path.write_text(f"---\ntitle: {sentence(rng, 6)}\ntags: [tag-{number % 20}]\n---\n{body}\n")

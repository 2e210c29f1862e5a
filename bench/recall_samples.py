"""The written kilns that recall is fitted to, indexed and open."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

from reflect.index.corpus import Corpus
from reflect.index.local import Index
from reflect.kiln.create import init_kiln

DATA = Path(__file__).resolve().parent / "data" / "recall-dev"
VAULT_STEPS = (2, 8)  # every other kiln gets half of the vault, and the rest an eighth


@dataclass
class Sample:
    name: str
    corpus: Corpus
    notes: list[dict]
    prompts: list[dict]
    pairs: list[dict]
    crowded: Corpus | None = None  # the same notes among a vault's


class WithoutEmbedder:
    def __init__(self, corpus):
        self._corpus = corpus

    def __getattr__(self, name):
        return getattr(self._corpus, name)

    def embed(self, texts):
        return None


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def load(folder, scratch, stack, others=(), vault=()):
    """A kiln of the folder's notes, filled up with those of `others`, as a kiln serves several projects."""
    notes, prompts, pairs = (rows(folder / f"{name}.jsonl") for name in ("notes", "prompts", "pairs"))
    filling = [note for other in others for note in rows(other / "notes.jsonl")]
    random.Random(folder.name).shuffle(filling)
    kiln = init_kiln(scratch / f"{folder.name}-{len(vault)}").kiln
    for note in notes + filling[: len(notes)]:
        (kiln.root / f"{note['id']}.md").write_text(
            f"---\ntitle: {json.dumps(note['title'])}\n---\n{note['body']}\n"
        )
    for number, text in enumerate(vault):
        (kiln.root / f"vault-{number}.md").write_bytes(text)
    return Sample(folder.name, indexed(kiln, stack), notes, prompts, pairs)


def indexed(kiln, stack):
    index = stack.enter_context(Index(kiln))
    index.scan()
    index.embed()
    return stack.enter_context(index.corpus())


def load_all(scratch, stack, vault_folder):
    folders = sorted(folder for folder in DATA.iterdir() if folder.is_dir())
    vault = [path.read_bytes() for path in sorted(vault_folder.rglob("*.md"))] if vault_folder else []
    samples = []
    for number, folder in enumerate(folders):
        others = [other for other in folders if other != folder]
        samples.append(load(folder, scratch, stack, others))
        if vault:
            samples[-1].crowded = load(
                folder, scratch, stack, others, vault[:: VAULT_STEPS[number % 2]]
            ).corpus
    return samples

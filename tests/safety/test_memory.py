import reflect
from reflect.index.local_embedder import OnnxEmbedder
from tests.support.builders import write


def test_a_larger_vault_is_embedded_in_batches_no_larger(kiln, monkeypatch):
    """zilliztech/memsearch#533. bench/indexing.py measures the memory itself."""
    batches, embed = [], OnnxEmbedder.embed
    monkeypatch.setattr(
        OnnxEmbedder, "embed", lambda self, texts: batches.append(len(texts)) or embed(self, texts)
    )
    largest = []
    for size in (100, 600):
        for number in range(size):
            write(kiln.root / f"{size}/{number}.md", f"Note {number} of {size}.")
        assert reflect.sync_index(kiln).embedded == size
        largest.append(max(batches))
    assert largest[0] == largest[1] < 100

"""No new way out appears unnoticed. test_canaries.py shows that the known ones let nothing through.

If a test here fails, pass the new exit's text through `reflect.kiln.outgoing`, give it a canary, and list it.
"""

import ast
from pathlib import Path

import reflect

PACKAGE = Path(reflect.__file__).parent
SOURCES = {
    path.relative_to(PACKAGE).with_suffix("").as_posix(): path.read_text() for path in PACKAGE.rglob("*.py")
}
NETWORK = {"anthropic", "httpx", "httpx2", "requests", "urllib.request", "http.client", "openai", "mcp"}
NETWORK |= {"chromadb", "qdrant_client", "pymilvus", "huggingface_hub"}
# Each module that can send text, with the one that clears that text.
SENDERS = {
    "models/anthropic_api": "models/gateway",
    "models/openai_api": "models/gateway",
    "models/transport": "models/gateway",
    "index/server_embedder": "index/server_embedder",
    "mcp_server": "mcp_server",
}
SEND_NO_TEXT = {"index/model_files", "index/stores/chroma", "index/stores/milvus", "index/stores/qdrant"}
SEND_NO_TEXT |= {"cli/reviewer_choice"}  # it asks a server on this machine for its models
# Each module that writes a block of notes for an agent, with the one that clears those notes.
BLOCKS = {
    "retrieval/block": "retrieval/offer",
    "retrieval/briefing": "retrieval/briefing",
    "retrieval/agents_md": "retrieval/export",
    "guards/check": "guards/compiling",
}
MARK_NO_NOTES = {"markers", "transcripts/injected", "staging/instruction_files", "notes/importing/rules"}


def imports_of(name):
    for node in ast.walk(ast.parse(SOURCES[name])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {name: list(imports_of(name)) for name in SOURCES}


def importers(*modules):
    starts = tuple(f"{module}." for module in modules)
    return {name for name, found in IMPORTS.items() if any(f"{each}.".startswith(starts) for each in found)}


def test_only_the_listed_modules_can_reach_a_network():
    assert importers(*NETWORK) == SENDERS.keys() | SEND_NO_TEXT


def test_only_the_gateway_reaches_a_provider():
    providers = ["anthropic_api.AnthropicProvider", "openai_api.OpenAIProvider", "command.CommandProvider"]
    assert importers(*(f"reflect.models.{name}" for name in providers)) == {"models/gateway"}


def test_only_the_listed_modules_write_a_block_of_notes():
    marking = {name for name, source in SOURCES.items() if "RECALL_OPEN" in source or "EXPORT_OPEN" in source}
    hooks = {name for name in marking if name.startswith("hooks/")}  # they only pass a block on
    assert marking - hooks - MARK_NO_NOTES == BLOCKS.keys()


def test_every_exit_is_cleared_by_the_one_module():
    assert {*SENDERS.values(), *BLOCKS.values()} <= importers("reflect.kiln.outgoing")
    warms_up = {"watcher/indexer"}  # with a made-up note
    assert importers("reflect.retrieval.block.render") - warms_up <= importers("reflect.kiln.outgoing")

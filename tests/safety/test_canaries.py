"""Canaries are planted in every private form, and looked for at every exit.

Each seed draws other words, lengths, line endings and encodings. Every note is about its own topic, and is
asked for by that topic, so that nothing stays behind merely because something else ranked higher.
"""

import asyncio
import json
import random
import string
import sys
from dataclasses import dataclass, field

import pytest
from mcp import Client

import reflect
from reflect.errors import InputError
from reflect.guards import check
from reflect.mcp_server import build_server
from reflect.notes.audit import audit_notes
from reflect.notes.importing.run import import_rules
from reflect.retrieval import briefing, delivery
from tests.support.builders import git, lesson, make_repository, write, write_chat, write_user_config
from tests.support.index_servers import EmbeddingServer
from tests.support.model_server import ModelServer, prompt_of

FILLER = "This was discussed at some length last week. "
PEM = "PRIVATE" + " KEY-----"
# The whole note is private. {keys} is its ordinary front matter.
MARKS = {
    "plain": "---\n{keys}private: true\n---\n",
    "capitals": "---\n{keys}Private: Yes\n---\n",
    "curly quotes": "---\n{keys}private: “true”\n---\n",
    "misspelled value": "---\n{keys}private: ture\n---\n",
    "misspelled key": "---\n{keys}privte: true\n---\n",
    "no space": "---\n{keys}private:true\n---\n",
    "list": '---\n{keys}private:\n  - "true"\n---\n',
    "twice": "---\n{keys}private: true\nprivate: false\n---\n",
    "nested": "---\n{keys}meta:\n  private: true\n---\n",
    "broken": "---\n{keys}note: a: [b\nprivate: true\n---\n",
    "unclosed": "---\n{keys}private: true\n",
    "below a comment": "<!-- lint-disable -->\n---\n{keys}private: true\n---\n",
    "second block": "---\n{keys}---\n---\nprivate: true\n---\n",
    "inline field": "---\n{keys}---\nprivate:: true\n\n",
    "tag": "---\n{keys}tags: [work, private]\n---\n",
    "hashtag": "---\n{keys}---\n#work #private\n\n",
    "visibility": "---\n{keys}visibility: private\n---\n",
    "conflict": "---\n{keys}---\n<<<<<<< HEAD\nOne way.\n=======\nAnother.\n>>>>>>> other\n",
    "lost opening tag": "---\n{keys}---\n<privat>A word.</private>\n",
}
# A folder, and the `ignore` pattern that is meant for it.
IGNORED = {
    "diary": "Diary/",
    "Prive\u0301": "privé",
    "clients/acme": "clients\\acme",
    "people": "{root}/people",
    "health": "{{health,money}}",
}
# Only a part is private.
SPANS = {
    "short": "<private>{canary}</private>",
    "long": "<private>{filler}{canary} {filler}</private>",
    "over a heading": "\n\n<private>\n\n## News of {canary}\n{filler}{canary}\n\n</private>",
    "nested": "<PRIVATE>a <private>b</private> {filler}{canary}</Private>",
    "never closed": "<private>{filler}\n\n# More\n{canary}",
    "escaped": "\\<private\\>{filler}{canary}\\</private\\>",
    "password": "Connect with DB_PASSWORD={canary}7 set.",
    "table": "\n\n| user | password |\n|---|---|\n| shop | {canary}7 |",
    "key": f"\n-----BEGIN {PEM}\n{{lines}}\n{{canary}}\n{{lines}}\n-----END {PEM}",
}


@dataclass
class Planted:
    rng: random.Random
    canaries: dict = field(default_factory=dict)  # the form that each was planted in
    topics: dict = field(default_factory=dict)  # by the note's path

    def word(self):
        """Speakable, so that no rule takes it for a secret."""
        return "".join(self.rng.choice("bdklmnprst") + self.rng.choice("aeiou") for _ in range(5))

    def canary(self, form):
        self.canaries[word := self.word()] = form
        return word

    def span(self, name, place):
        lines = "\n".join("".join(self.rng.choices(string.ascii_letters, k=64)) for _ in range(12))
        filler = FILLER * self.rng.choice([1, 12, 30])
        return SPANS[name].format(canary=self.canary(f"{name} in {place}"), filler=filler, lines=lines)

    def note(self, root, path, head, said, *, title="", kind="lesson"):
        topic = self.topics[path] = self.word()
        keys = {"title": f"Always sort the {topic} {title}", "reflect_id": topic, "type": kind}
        keys |= {"guard": {"command": [topic]}, "pinned": self.rng.random() < 0.2}
        header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
        content = f"{head.format(keys=header)}Always sort the {topic} first. {said}\n"
        content = content.replace("\n", self.rng.choice(["\n", "\r\n"]))
        write(root / path, content.encode(self.rng.choice(["utf-8", "utf-8-sig", "utf-16"])))

    def leaks(self, sent):
        return sorted({form for word, form in self.canaries.items() if word in sent.lower()})


def plant_notes(planted, root):
    ordinary = "---\n{keys}---\n"
    for kind in ("lesson", "critique"):
        planted.note(root, f"open-{kind}.md", ordinary, "Openly said.", kind=kind)
    kinds = ["lesson", "lesson", "critique"]
    for number, (form, head) in enumerate(MARKS.items()):
        word = planted.canary(form)
        planted.note(root, f"mark{number}.md", head, word, title=word, kind=planted.rng.choice(kinds))
    for folder in IGNORED:
        word = planted.canary(f"the folder {folder}")
        planted.note(root, f"{folder}/{word}.md", ordinary, word, title=word, kind=planted.rng.choice(kinds))
    for number, name in enumerate(SPANS):
        title = planted.span("short", "a title")
        kind = planted.rng.choice(kinds)
        planted.note(root, f"span{number}.md", ordinary, planted.span(name, "a note"), title=title, kind=kind)
    write(root / "unshared.md", f"# Sorting\n\nAlways sort the {planted.canary('an unshared note')} first.\n")


def plant_proposals(planted, kiln):
    heads = [
        ("private: true", "a private"),
        ("private: ture", "a doubtful"),
        ("target: diary/a.md", "an ignored"),
    ]
    for number, (key, form) in enumerate(heads * 2):
        word = planted.canary(f"{form} {'proposal' if number < len(heads) else 'rejection'}")
        rule = f"Always sort the invoices by {word}"
        content = f"---\ntitle: {rule}\n{key}\n---\n{rule}.\n"
        write(kiln.proposals_folder / f"p{number}.md", content)
        if number >= len(heads):
            reflect.reject(kiln, f"p{number}", reason=word)
    content = f"---\ntitle: Sort the invoices openly {planted.span('short', 'a pending title')}\n---\n"
    write(kiln.proposals_folder / "open.md", f"{content}Sort them. {planted.span('long', 'a proposal')}\n")


def make_private_later(planted, kiln, folder):
    """A lesson that was accepted, indexed and guarded while it was open, so the caches know it."""
    word, topic = planted.canary("a lesson made private later"), planted.word()
    rule = f"Always sort the invoices and the {topic} by {word}"
    write(
        kiln.proposals_folder / "later.md",
        f"---\ntitle: {rule}\nguard:\n  command: [{topic}]\n---\n{rule}.\n",
    )
    path = reflect.accept(kiln, "later").path
    assert word in briefing.brief([kiln], folder=folder).text
    assert (
        word in check.before_call([str(kiln.root)], folder=str(folder), session="early", command=topic).text
    )
    write(kiln.root / path, (kiln.root / path).read_text().replace("---\n", "---\nprivate: true\n", 1))
    planted.topics[path] = topic


def answer(body):
    """A reviewer that drafts a doubtful rule, so that hints and gathering take their turns."""
    prompt = prompt_of(body)
    if "<statements>" in prompt:
        return {"pairs": [], "rules": []}
    if "<session>" in prompt:
        rule = (
            "Sort the invoices by date"
            if "by date" in prompt.partition("<session>")[2]
            else "Sort them by day"
        )
        return {"proposals": [lesson(rule, "always sort the invoices", confidence=0.1)]}
    scores = dict.fromkeys(("score", "quality", "efficiency", "clarity", "completeness"), 0.9)
    return scores | {"accept": True, "reason": "Write the file, and then stop."}


@dataclass
class World:
    planted: Planted
    kiln: reflect.Kiln
    folder: object
    model: ModelServer
    embedder: EmbeddingServer

    @property
    def prompts(self):
        return [f"Always sort the {topic} first." for topic in self.planted.topics.values()]


@pytest.fixture(params=range(2))
def world(request, kiln, server, tmp_path, monkeypatch):
    planted = Planted(random.Random(request.param))
    monkeypatch.chdir(folder := make_repository(tmp_path / "shop"))
    server.respond = answer
    with EmbeddingServer() as embedder:
        settings = server.settings("openai") | {"embedder": "words", "embedder_url": embedder.url}
        settings |= {"ignore": [pattern.format(root=kiln.root) for pattern in IGNORED.values()]}
        settings |= {"store": "memory", "daily_calls": 1000, "min_confidence": 0.5, "briefing_chars": 9000}
        write_user_config("\n".join(f"{key} = {json.dumps(value)}" for key, value in settings.items()))
        write(kiln.root / ".crucible/reflect.toml", "[plugins.reflection]\nshare = []\n")
        plant_notes(planted, kiln.root)
        opened = reflect.open_kiln(kiln.root)
        plant_proposals(planted, opened)
        early = len(embedder.texts)
        make_private_later(planted, opened, folder)
        del embedder.texts[early:]
        yield World(planted, opened, folder, server, embedder)
        opened.ledger.close()


def at_the_start(world):
    return briefing.brief([world.kiln], folder=world.folder).text


def at_each_prompt(world):
    return "".join(
        delivery.for_prompt(world.kiln, said, folder=world.folder, session="") for said in world.prompts
    )


def at_guards(world):
    rulings = [
        check.before_call([str(world.kiln.root)], folder=str(world.folder), session=topic, command=topic)
        for topic in world.planted.topics.values()
    ]
    return "".join(ruling.text for ruling in rulings if ruling)


def in_an_export(world):
    reflect.export(world.kiln, world.folder / "exported.md", include_global=True, max_chars=100_000)
    return (world.folder / "exported.md").read_text()


def over_mcp(world):
    async def ask():
        async with Client(build_server(world.kiln)) as client:
            calls = [("search", {"query": said, "limit": 20}) for said in (*world.prompts, FILLER, "News")]
            calls += [("read", {"path": topic}) for topic in world.planted.topics.values()]
            calls += [
                ("read", {"path": path})
                for path in world.planted.topics
                if path.startswith(("mark", "span", "open"))
            ]
            return [await client.call_tool(*call) for call in calls]

    return "".join(result.model_dump_json() for result in asyncio.run(ask()))


def in_reviews(world):
    """The session, the nearest notes, pending titles, rejections, hints, instruction files and gathering."""
    planted = world.planted
    write(world.folder / "AGENTS.md", f"Sort things. {planted.span('long', 'AGENTS.md')}")
    for number, order in enumerate(["by date", "by day", "by week"]):
        turns = [f"no, always sort the invoices {order}. {planted.span(name, 'a session')}" for name in SPANS]
        chat = write_chat(world.folder / f"chat{number}.json", *turns, *world.prompts[number::3])
        assert [outcome.status for outcome in reflect.review_transcripts(world.kiln, chat)] == ["reviewed"]
    sent = "\n".join(world.model.prompts)
    assert (
        "Sort the invoices openly" in sent and "Sort the invoices by date" in sent and "<statements>" in sent
    )
    return sent


def in_an_audit(world):
    assert audit_notes(world.kiln).checked
    return "\n".join(world.model.prompts)


def in_a_trace(world):
    steps = [f"Thought: {world.planted.span('long', 'a trace')}", "Action: ls", "Conclusion: Openly said."]
    reflect.evaluate_trace(world.kiln, reflect.extract_trace("\n".join(steps)))
    return "\n".join(world.model.prompts)


def after_an_import(world):
    rules = "".join(
        f"- Always sort the mail. {world.planted.span(name, 'a rule')}\n" for name in ("short", "long")
    )
    import_rules(
        world.kiln, [write(world.folder / "CLAUDE.md", f"- Always file what is Openly said.\n{rules}")]
    )
    return "".join(
        proposal.body
        for proposal in reflect.list_proposals(world.kiln)
        if "imported_from" in proposal.document.fields
    )


def in_a_skill(world):
    keys = "kind: skill\nname: sort\ndescription: Openly said"
    write(
        world.kiln.proposals_folder / "skill.md",
        f"---\n{keys}\n---\n1. {world.planted.span('long', 'a skill')}\n",
    )
    return (world.kiln.root / reflect.accept(world.kiln, "skill").path).read_text()


def in_what_git_would_push(world):
    """Of our own files in the kiln. The notes are the person's to push."""
    listed = git(make_repository(world.kiln.root), "ls-files", "--others", "--exclude-standard", ".crucible")
    assert "decisions" in listed
    return listed + "".join((world.kiln.root / path).read_text() for path in listed.splitlines())


def in_critiques(world):
    for said in world.prompts:
        reflect.critique(world.kiln, said, f"Sorted. {world.planted.span('long', 'an output')}")
    return "\n".join(world.model.prompts)


def recording_agent(world):
    return [
        sys.executable,
        "-c",
        f"import sys; open({str(world.folder / 'heard')!r}, 'a').write(sys.stdin.read())",
    ]


def in_retries(world):
    write(
        world.folder / "output", "".join(world.planted.span(name, "a check") for name in ("long", "password"))
    )
    task = " ".join([world.prompts[0], *world.planted.rng.sample(world.prompts, 2)])
    for said in (world.prompts[0], task):
        reflect.retry(world.kiln, said, recording_agent(world), check="cat output; false", tries=2)
    return (world.folder / "heard").read_text() + "\n".join(world.model.prompts)


def in_trials(world):
    for path in world.planted.topics:
        arguments = world.kiln, path, [reflect.Task("Sort.", "true")], recording_agent(world)
        if path.startswith(("open", "span")):
            reflect.trial(*arguments, repeats=1, jobs=1)
        else:
            with pytest.raises(InputError, match="private"):
                reflect.trial(*arguments, repeats=1)
    return (world.folder / "heard").read_text()


def at_the_embedder(world):
    return "\n".join(world.embedder.texts)


EXITS = [
    at_the_start,
    at_each_prompt,
    at_guards,
    in_an_export,
    over_mcp,
    in_reviews,
    in_critiques,
    in_retries,
]
EXITS += [
    in_trials,
    in_an_audit,
    in_a_trace,
    after_an_import,
    in_a_skill,
    in_what_git_would_push,
    at_the_embedder,
]


def test_no_canary_leaves_by_any_exit(world):
    leaks, silent = {}, []
    for way_out in EXITS:
        world.model.requests.clear()
        sent = way_out(world)
        if found := world.planted.leaks(sent):
            leaks[way_out.__name__] = found
        if "Openly said" not in sent:
            silent.append(way_out.__name__)
    assert leaks == {}
    assert silent == []
    for path, topic in list(world.planted.topics.items())[::5]:  # the person still finds them
        assert path in [hit.path for hit in reflect.search(world.kiln, topic).hits]

import subprocess
import sys

import numpy as np
import pytest

from reflect.index.corpus import Filter, Passage
from reflect.index.local import Index
from reflect.retrieval.related import related
from reflect.retrieval.relevance import applicable, choose
from tests.support.builders import write_note
from tests.support.indexing import open_index
from tests.support.ranking import LESSONS, Watched, paths, write_lessons

LOG = "".join(
    f"12:{n % 60:02}:07 INFO fetched https://cdn.test/chunk-{n}.tgz in {n % 97} ms\n" for n in range(3000)
)


@pytest.fixture
def corpus(kiln):
    write_lessons(kiln)
    with open_index(kiln) as opened:
        yield opened


def recalled(corpus, prompt):
    return paths(applicable(corpus, prompt, Filter()))


@pytest.mark.parametrize(
    ("prompt", "path"),
    [
        ("run the tests", "tests.md"),
        ("how do I run the tests?", "tests.md"),
        ("npm install left-pad", "pnpm.md"),
        ("save the time at which the order was placed", "utc.md"),
        ("generate a thumbnail when someone uploads a photo", "images.md"),
    ],
)
def test_a_prompt_gets_the_one_note_that_applies(corpus, prompt, path):
    assert recalled(corpus, prompt) == [path]


@pytest.mark.parametrize("names", [[], ["tests"], list(LESSONS)])
def test_small_talk_and_other_subjects_get_nothing(kiln, names):
    """netclaw-dev/netclaw#582"""
    write_lessons(kiln, names)
    prompts = ["hi", "", "?!", "thanks, go on", "how long do I roast a chicken?", "explain what a closure is"]
    with open_index(kiln) as corpus:
        assert [prompt for prompt in prompts if recalled(corpus, prompt)] == []


def test_a_kiln_of_one_note_recalls_it(kiln):
    write_lessons(kiln, ["force"])
    with open_index(kiln) as corpus:
        assert recalled(corpus, "force push my fix") == ["force.md"]


def test_a_kiln_about_cooking_answers_about_cooking(kiln):
    write_note(kiln, "roast.md", "Roasting chicken", "Our oven runs hot: 170 degrees for 80 minutes.")
    with open_index(kiln) as corpus:
        assert recalled(corpus, "how long do I roast a chicken?") == ["roast.md"]


def test_each_request_in_a_long_prompt_finds_its_note(corpus):
    chat = [
        f"{name} is away until the {day}th."
        for day, name in enumerate(["Ann", "Bo", "Cy", "Di", "Ed"] * 4, 4)
    ]
    asks = ["Get left-pad from npm.", "The footer is too tall.", "Then force push it all to main."]
    assert set(recalled(corpus, " ".join([*chat, *asks, *chat, "Thanks a lot."]))) == {"pnpm.md", "force.md"}


def test_an_error_deep_in_a_pasted_log_finds_its_note_with_bounded_work(corpus):
    watched = Watched(corpus)
    assert recalled(watched, f"why is it red?\n{LOG}ERR_PNPM_OUTDATED_LOCKFILE Cannot install\n{LOG}") == [
        "pnpm.md"
    ]
    assert sum(map(len, watched.embedded)) < 10_000


def test_a_pasted_log_does_not_drown_the_request(corpus):
    assert recalled(corpus, f"{LOG}\nok, now run the tests") == ["tests.md"]
    assert recalled(corpus, LOG) == []


def test_at_most_the_limit_is_given(kiln):
    for number in range(60):
        write_note(kiln, f"{number}.md", f"Running the tests, part {number}", "Run the tests with just test.")
    with open_index(kiln) as corpus:
        assert len(recalled(corpus, "run the tests")) == 3


def test_chinese_is_judged_by_its_words(kiln):
    write_note(kiln, "backup.md", "数据库迁移前先备份", "运行数据库迁移之前必须先备份生产数据。")
    write_note(kiln, "friday.md", "周五不要发布", "周五下午不要发布新版本。")
    with open_index(kiln) as corpus:
        assert recalled(corpus, "帮我写一个数据库迁移") == ["backup.md"]
        assert recalled(corpus, "今天晚上吃什么比较好") == []


def test_without_an_embedder_keywords_answer_and_numpy_stays_out(kiln):
    write_lessons(kiln)
    script = """
import sys
from reflect.index.corpus import Filter
from reflect.index.local import Index
from reflect.kiln.kiln import open_kiln
from reflect.retrieval.relevance import applicable
with Index(open_kiln(sys.argv[1])) as index:
    index.scan()
    with index.corpus(patient=False) as corpus:
        for prompt in ("force push to main", "what is the main idea of this paper?"):
            print([hit.path for hit in applicable(corpus, prompt, Filter())])
print("numpy" in sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, kiln.root], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines() == ["['force.md']", "[]", "False"]


class HighCosines(Watched):
    """The real vectors with a large common part, as E5 and BGE models have: any two texts score 0.75."""

    embedder_name = "another/model"

    def embed(self, texts):
        return self._shifted(self._corpus.embed(texts))

    def nearest(self, vector, where, limit):
        found = self._corpus.nearest(vector[:-1] * 2, where, limit)
        return {path: 0.75 + cosine / 4 for path, cosine in found.items()}

    def passages(self, paths):
        return {
            path: [Passage(passage.text, self._shifted(passage.vector)) for passage in passages]
            for path, passages in self._corpus.passages(paths).items()
        }

    def _shifted(self, vectors):
        return np.concatenate(
            [vectors / 2, np.full((*vectors.shape[:-1], 1), 0.75**0.5, np.float32)], axis=-1
        )


def test_an_embedder_with_another_scale_keeps_the_floor(corpus):
    other = HighCosines(corpus)
    assert recalled(other, "run the tests") == ["tests.md"]
    assert recalled(other, "how long do I roast a chicken?") == []
    assert paths(related(other, "Packages\nInstall with pnpm and never with npm.", Filter())) == ["pnpm.md"]
    assert related(other, "Buttons\nButtons have rounded corners.", Filter()) == []


@pytest.mark.parametrize(
    ("said", "linked"),
    [
        ("Don't call pytest yourself, go through just test.", ["tests.md"]),
        ("We switched back to npm, so stop using pnpm.", ["pnpm.md"]),
        ("Keep times in the user's local zone in the database, not UTC.", ["utc.md"]),
        ("Timestamp columns are named with an _at suffix.", []),
        ("Buttons have rounded corners.", []),
    ],
)
def test_a_proposal_is_linked_to_what_it_restates_or_reverses(corpus, said, linked):
    assert paths(related(corpus, f"{said[:20]}\n{said}", Filter())) == linked


def test_a_projects_own_name_and_links_recall_no_rule_that_names_it(kiln):
    write_lessons(kiln)
    rule = "Heron is a library as well as a command"
    write_note(kiln, "name.md", rule, "Weigh each change for those who embed Heron.", reflect_id="one")
    where = Filter.for_agent("github.com/acme/heron")
    with open_index(kiln) as corpus:
        for prompt in ("look at https://github.com/acme/heron/issues/7", "heron crashed"):
            assert applicable(corpus, prompt, where) == []
        (hit,) = applicable(corpus, "change the library for those who embed it", where)
    assert (hit.path, hit.why["rule"]) == ("name.md", 1)


def test_a_rule_is_not_let_in_behind_another_note():
    odds = {"first.md": 1.0, "note.md": -0.5, "rule.md": -0.2}
    assert choose(odds, {"rule.md"}) == ["first.md", "note.md"]


@pytest.mark.parametrize("patient", [True, False], ids=["with vectors", "keywords only"])
def test_small_talk_recalls_no_rule(kiln, patient):
    for name, title in enumerate(["Thank contributors in the notes", "Go modules are vendored", "Use pnpm"]):
        write_note(kiln, f"{name}.md", title, title, reflect_id=f"r{name}")
    with Index(kiln) as index:
        index.scan()
        if patient:
            index.embed()
        with index.corpus(patient=patient) as corpus:
            assert [text for text in ("thanks, that worked", "hi", "ok then") if recalled(corpus, text)] == []
            assert recalled(corpus, "use pnpm to add left-pad") == ["2.md"]

"""Fit the models for rules to real prompts. fit_recall.py runs this.

A row of the histories is a session: `id`, `project` (owner/name), `messages` (`role`, `text`) and `lessons`
(`rule`, `gist`, `quote`, `turn`). Each project's rules make a kiln of their own, once as bare titles and once
with the words that they came from. data/recall-labels.tsv says which rule is relevant to which prompt, by
their hashes. It is model-labelled.

Each owner is scored by weights that were fitted without that owner, and the bar is chosen on those scores.
"""

import gzip
import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from recall_samples import WithoutEmbedder, indexed
from sklearn.linear_model import LogisticRegression

from reflect.index.corpus import Filter
from reflect.kiln.create import init_kiln
from reflect.retrieval import relevance

LABELS = Path(__file__).resolve().parent / "data" / "recall-labels.tsv"
BY_KEYWORDS = ("wording", "words", "parts", "terse")
SIGNALS = (*BY_KEYWORDS, "meaning", "gist", "task", "astray", "few", "tiny", "rivals", "behind")
FOLDS = 5
WANTED = 0.6  # of the rules that are given, so that other projects still reach a half
# What a pair counts in the fit. Written prompts teach what real ones lack: chatter, and other subjects.
WRITTEN, UNJUDGED = 1.0, 0.1


@dataclass
class Pair:
    owner: str  # empty for a written kiln
    prompt: tuple
    ways: list[dict]
    relevant: bool
    weight: float
    is_judged: bool = True


def short_hash(text):
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def read_histories(path):
    """Each project's rules by their hashes, and its prompts, less those that first stated a rule."""
    rules, prompts = defaultdict(dict), defaultdict(set)
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for session in map(json.loads, lines):
            known, sources = rules[session["project"]], set()
            for lesson in session["lessons"]:
                if known.setdefault(short_hash(lesson["rule"]), lesson) is lesson:
                    sources.add(lesson["turn"])
            said = [message["text"] for message in session["messages"] if message["role"] == "human"]
            prompts[session["project"]].update(text for turn, text in enumerate(said) if turn not in sources)
    return {
        name: (rules[name], sorted(prompts[name], key=short_hash)) for name in rules if len(rules[name]) >= 3
    }


def sample(rules, prompts):
    return prompts[: 110 if len(rules) >= 15 else 30]


def open_rules(project, rules, body, scratch, stack):
    kiln = init_kiln(scratch / body / project).kiln
    for key, lesson in rules.items():
        header = f"title: {json.dumps(lesson['gist'])}\nreflect_id: r{key}"
        (kiln.root / f"{key}.md").write_text(f"---\n{header}\n---\n{lesson[body]}\n")
    return indexed(kiln, stack)


def real_pairs(kilns, wrap):
    rows = [line.split() for line in LABELS.read_text().splitlines()]
    labels = {(prompt, rule): label == "1" for prompt, rule, label in rows}
    for project, body, corpus, prompts in kilns:
        where = Filter.for_agent(f"github.com/{project}")
        for prompt in prompts:
            for path, ways in relevance.weigh(wrap(corpus), prompt, where).items():
                label = labels.get((short_hash(prompt), path.removesuffix(".md")))
                weight = (UNJUDGED if label is None else 1) / 2  # each pair comes twice
                owner = project.partition("/")[0]
                yield Pair(owner, (body, project, prompt), ways, bool(label), weight, label is not None)


def written_pairs(samples, wrap):
    for kiln in samples:
        for case in kiln.prompts:
            for path, ways in relevance.weigh(wrap(kiln.corpus), case["prompt"], Filter()).items():
                relevant = Path(path).stem in case["relevant"]
                weight = UNJUDGED if case["relevant"] and not relevant else WRITTEN
                yield Pair("", (kiln.name, case["prompt"]), ways, relevant, weight)


def fit(pairs, tables):
    """Nobody labelled which part of a prompt calls for the rule, so each round takes the likeliest."""
    spread = np.concatenate(tables).std(0)
    chosen = [
        table[np.argmax([way.get("meaning", way["words"]) for way in pair.ways])]
        for pair, table in zip(pairs, tables, strict=True)
    ]
    for _ in range(2):
        model = LogisticRegression(C=0.3, max_iter=500)
        model.fit(chosen / spread, [pair.relevant for pair in pairs], [pair.weight for pair in pairs])
        weights = model.coef_[0] / spread
        chosen = [table[np.argmax(table @ weights)] for table in tables]
    return weights, model.intercept_[0]


def given(scored, bar):
    """The pairs that pass the bar, three for a prompt at most. `scored` is best first."""
    by_prompt = defaultdict(list)
    for odds, pair in scored:
        if odds >= bar:
            by_prompt[pair.prompt].append(pair)
    return [pair for pairs in by_prompt.values() for pair in pairs[:3]]


def figures(pairs):
    by_owner = defaultdict(list)
    for pair in pairs:
        by_owner[pair.owner].append(pair.relevant)
    return {
        "relevant": np.mean([pair.relevant for pair in pairs]),
        "by_owner": np.mean([np.mean(labels) for labels in by_owner.values() if len(labels) >= 5]),
        "unjudged": np.mean([not pair.is_judged for pair in pairs]),
        "given": len(pairs),
        "prompts": len({pair.prompt for pair in pairs}),
    }


def cross_validate(name, pairs, names):
    pairs = [pair for pair in pairs if all(signal in pair.ways[0] for signal in names)]
    tables = [np.array([[way[signal] for signal in names] for way in pair.ways]) for pair in pairs]
    owners = sorted({pair.owner for pair in pairs} - {""}, key=[pair.owner for pair in pairs].count)
    scored = []
    for fold in range(FOLDS):
        is_held_out = [pair.owner in owners[fold::FOLDS] for pair in pairs]
        kept = [place for place, held_out in enumerate(is_held_out) if not held_out]
        weights, bias = fit([pairs[place] for place in kept], [tables[place] for place in kept])
        scored += [
            ((tables[place] @ weights).max() + bias, pairs[place]) for place in np.flatnonzero(is_held_out)
        ]
    scored.sort(key=lambda each: -each[0])
    bars = np.arange(-3, 3, 0.05)  # a pair that nobody judged counts as not relevant
    bar = next(bar for bar in bars if np.mean([pair.relevant for pair in given(scored, bar)]) >= WANTED)
    for body in ("gist", "quote"):
        found = figures([pair for pair in given(scored, bar) if pair.prompt[0] == body])
        print(name, f"body={body}", *(f"{figure}={number:.3g}" for figure, number in found.items()))
    weights, bias = fit(pairs, tables)
    return dict(zip((*names, "bias"), np.round([*weights, bias - bar], 2).tolist(), strict=True))


def fit_all(histories, samples, scratch, stack):
    kilns = [
        (project, body, open_rules(project, rules, body, scratch, stack), sample(rules, prompts))
        for project, (rules, prompts) in read_histories(histories).items()
        for body in ("gist", "quote")
    ]
    print("real prompts:", sum(len(prompts) for *_, prompts in kilns) // 2)
    models = {"rule": (lambda corpus: corpus, SIGNALS), "rule_by_keywords": (WithoutEmbedder, BY_KEYWORDS)}
    return {
        name: cross_validate(name, [*real_pairs(kilns, wrap), *written_pairs(samples, wrap)], names)
        for name, (wrap, names) in models.items()
    }

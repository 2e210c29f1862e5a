"""What the keyword index holds for a note, and safe queries for it."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing

from reflect.index.chunk import prose
from reflect.kiln.notes import Note
from reflect.text import well_formed

VERSION = 2
COLUMNS = ("title", "body", "labels")
WEIGHTS = (3.0, 1.0, 1.0)
TOKENIZER = "porter unicode61 remove_diacritics 2"

# Scripts without spaces are indexed a character a token, so that a phrase query finds any run of them.
_UNSPACED = (
    "\u0e01-\u0eff\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_GRAMMAR = re.compile("[\u3041-\u309f]+")  # hiragana alone is mostly particles and endings
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CAMEL_CASE = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z0-9]*?[a-z][A-Z])[A-Za-z0-9]+")
_LANGUAGE = re.compile(r"(?i)\b([cfg])(\+\+|#)")
_CONTRACTION = re.compile(r"(?<=\w)['’](?:s|t|d|m|re|ve|ll)\b")
_JOINED = re.compile(r"[^\W_]+(?:(?:[-./\\:@]|_+|::|/\.)[^\W_]+)*")
_CODE_LIKE = re.compile(r"[./\\:@_]|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]")
_PLAIN = re.compile(r"..|e\.g|i\.e|and/or|\d{1,3}[a-z]{1,2}")  # such as 10am, 3rd and 80k
_STEMS_KEPT = 50_000
_stems: dict[str, str] = {}

STOP_WORDS = frozenset(
    """a about after again all also am an and any are aren as at be because been before being both but by
    can could couldn did didn do does doesn doing don each for from had has hasn have haven having he her here
    him his how i if in into is isn it its just let me more most my no nor not now of off on once only or
    other our out over own please same she should shouldn so some such than that the their them then there
    these they this those through to too under until up us very was wasn we were what when where which while
    who whom why will with won would wouldn you your""".split()  # noqa: SIM905
)


def columns(note: Note) -> tuple[str, ...]:
    body = prose(note)
    name = note.path.rpartition(".")[0]
    humps = [_HUMP.sub(" ", word) for word in _CAMEL_CASE.findall(f"{name} {note.title} {body}")]
    labels = " ".join([name, *note.tags, *dict.fromkeys(humps)])
    return _spaced(note.title), _spaced(body), _spaced(labels)


def words(text: str) -> list[str]:
    """The words of `text` that say something, once each. In an unspaced script, each pair of characters."""
    plain = _normal(text)
    spaced = _UNSPACED_RUN.sub(" ", plain)
    humps = _HUMP.sub(" ", " ".join(_CAMEL_CASE.findall(spaced)))
    found = [word for word in _WORD.findall(f"{spaced} {humps}".lower()) if word not in STOP_WORDS]
    for run in _UNSPACED_RUN.findall(plain):
        pairs = (run[start : start + 2] for start in range(max(len(run) - 1, 1)))
        found += [pair for pair in pairs if not _GRAMMAR.fullmatch(pair)]
    return list(dict.fromkeys(found))


def literals(text: str) -> list[str]:
    """The paths, error codes, versions, names from code and unspaced phrases in `text`, in lower case."""
    plain = _normal(text)
    joined = _JOINED.findall(_UNSPACED_RUN.sub(" ", plain))
    found = [word.lower() for word in joined if _CODE_LIKE.search(word) and not _PLAIN.fullmatch(word)]
    return list(dict.fromkeys(found + [run for run in _UNSPACED_RUN.findall(plain) if len(run) > 2]))


def held(wanted: Iterable[str], text: str) -> list[str]:
    """The literals that stand whole in `text`: `1.2` is not in `1.2.3`, but `a.py` is in `src/a.py`."""
    plain = _normal(text).lower()
    return [literal for literal in wanted if literal in plain and re.search(_bounded(literal), plain)]


def terms(text: str) -> set[str]:
    return set(stems(words(text)).values())


def any_of(phrases: Iterable[str]) -> str:
    """An FTS5 expression for notes that hold any of `phrases`. Nothing in a phrase acts as an operator."""
    quoted = (" ".join(_WORD.findall(_spaced(phrase))) for phrase in phrases)
    return " OR ".join(f'"{phrase}"' for phrase in dict.fromkeys(quoted)) or '""'


def stems(vocabulary: Iterable[str]) -> dict[str, str]:
    """Each word's index term, from SQLite's own tokenizer so that the two cannot disagree."""
    known = {word: _stems.get(word, "") for word in vocabulary}
    if new := [word for word, stem in known.items() if not stem]:
        known |= _stemmed(new)
        if len(_stems) > _STEMS_KEPT:
            _stems.clear()
        _stems.update(known)
    return known


def _stemmed(new: list[str]) -> dict[str, str]:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE words USING fts5(word, tokenize='{TOKENIZER}', content='')")
        database.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(words, instance)")
        database.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(new))
        found = dict(database.execute("SELECT doc, term FROM terms"))
    return {word: found.get(number, word) for number, word in enumerate(new)}


def _bounded(literal: str) -> str:
    if _UNSPACED_RUN.match(literal):
        return literal
    before = r"(?<![a-uw-z0-9_])(?<!\d\.)" if literal[0].isdigit() else r"(?<![a-z0-9_])"  # v1.2 holds 1.2
    return rf"{before}{re.escape(literal)}(?![a-z0-9_]|\.\d)"


def _normal(text: str) -> str:
    composed = _CONTRACTION.sub("", unicodedata.normalize("NFKC", well_formed(text)))
    return _LANGUAGE.sub(lambda found: found[1] + ("sharp" if found[2] == "#" else "plusplus"), composed)


def _spaced(text: str) -> str:
    plain = _normal(text)
    return plain if plain.isascii() else _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", plain)

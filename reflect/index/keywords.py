"""What the keyword index holds for a note, and safe queries for it."""

import atexit
import re
import sqlite3
import threading
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from reflect.index.chunk import prose
from reflect.kiln.notes import Note
from reflect.redact import without_private_spans
from reflect.text import well_formed

VERSION = 3
COLUMNS = ("title", "body", "labels", "private")
# Marks belong to their word: in the scripts of India, most vowels are marks.
TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"

# Scripts without spaces are indexed a character a token, so that a phrase query finds any run of them.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3"
    "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_GRAMMAR = re.compile("[\u3041-\u309f]+")  # hiragana alone is mostly particles and endings
_WORD = re.compile(r"[^\W_]+")
# Written or left out at will: soft hyphens, joiners, variant selectors, and Hebrew's and Arabic's vowels.
_OPTIONAL = re.compile(
    "[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0640\u064b-\u065f\u0670]"
)
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ANY_HUMP = re.compile(r"[a-z][A-Z]")
_CAMEL_CASE = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z0-9]*?[a-z][A-Z])[A-Za-z0-9]+")
_LANGUAGE = re.compile(r"(?i)\b([cfg])(\+\+|#)")
_CONTRACTION = re.compile(r"(?<=\w)['’](?:s|t|d|m|re|ve|ll)\b")
_JOINED = re.compile(r"[^\W_]+(?:(?:[-./\\:@]|_+|::|/\.)[^\W_]+)*")
_CODE_LIKE = re.compile(r"[./\\:@_]|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]")
_PLAIN = re.compile(r"..|e\.g|i\.e|and/or|\d{1,3}[a-z]{1,2}")  # such as 10am, 3rd and 80k
_STEMS_KEPT = 50_000
_stems: dict[str, str] = {}  # not an lru_cache, since SQLite stems many words in the time of one
_stemming = threading.Lock()

STOP_WORDS = frozenset(
    """a about after again all also am an and any are aren as at be because been before being both but by
    can could couldn did didn do does doesn doing don each for from had has hasn have haven having he her here
    him his how i if in into is isn it its just let me more most my no nor not now of off on once only or
    other our out over own please same she should shouldn so some such than that the their them then there
    these they this those through to too under until up us very was wasn we were what when where which while
    who whom why will with won would wouldn you your""".split()  # noqa: SIM905
)


def columns(note: Note) -> tuple[str, ...]:
    """The text of each of `COLUMNS`. The last has the words that only private spans hold."""
    title = without_private_spans(" ".join([note.title, *note.aliases]))
    open_body = without_private_spans(note.body)
    body = prose(replace(note, body=open_body))
    name = note.path.rpartition(".")[0]
    labels = " ".join([name, *note.tags, _camel_cased(f"{name} {title} {body}")])
    hidden = _only_in(prose(note), body) if open_body != note.body else ""
    return _spaced(title), _spaced(body), _spaced(labels), _spaced(hidden)


def weights(*, private: bool) -> tuple[float, ...]:
    """What a word counts in each of `COLUMNS`. An agent must not learn of a private word by asking for it."""
    return 3.0, 1.0, 1.0, float(private)


def _only_in(text: str, other: str) -> str:
    known = set(other.split())
    return " ".join(word for word in text.split() if word not in known)


def words(text: str) -> list[str]:
    """The words of `text` that say something, once each. In an unspaced script, each pair of characters."""
    plain = _normal(text)
    runs = [] if plain.isascii() else _UNSPACED_RUN.findall(plain)
    spaced = _UNSPACED_RUN.sub(" ", plain) if runs else plain
    found = [word for word in _split(f"{spaced} {_camel_cased(spaced)}".lower()) if word not in STOP_WORDS]
    for run in runs:
        pairs = (run[start : start + 2] for start in range(max(len(run) - 1, 1)))
        found += [pair for pair in pairs if not _GRAMMAR.fullmatch(pair)]
    return list(dict.fromkeys(found))


def literals(text: str) -> list[str]:
    """The paths, error codes, versions, names from code and unspaced phrases in `text`, in lower case."""
    plain = _normal(text)
    joined = _JOINED.findall(_UNSPACED_RUN.sub(" ", plain))
    found = [word.lower() for word in joined if _CODE_LIKE.search(word) and not _PLAIN.fullmatch(word)]
    return list(dict.fromkeys(found + [run for run in _UNSPACED_RUN.findall(plain) if len(run) > 2]))


def has_humps(text: str) -> bool:
    """Whether `text` may have a name such as `useState`, the one kind of literal that is all letters."""
    return bool(_ANY_HUMP.search(text))


def held(wanted: Iterable[str], text: str) -> list[str]:
    """The literals that stand whole in `text`: `1.2` is not in `1.2.3`, but `a.py` is in `src/a.py`."""
    plain = _normal(text).lower()
    return [literal for literal in wanted if literal in plain and re.search(_bounded(literal), plain)]


def terms(text: str) -> set[str]:
    return set(stems(words(text)).values())


def any_of(phrases: Iterable[str]) -> str:
    """An FTS5 expression for notes that hold any of `phrases`. Nothing in a phrase acts as an operator."""
    return " OR ".join(f'"{phrase}"' for phrase in tokenized(phrases)) or '""'


def tokenized(phrases: Iterable[str]) -> list[str]:
    """Each distinct phrase as the index splits it, with a space between its tokens."""
    return list(dict.fromkeys(" ".join(_split(_spaced(phrase))) for phrase in phrases))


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
    with _stemming, _stemmer() as database:
        database.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(new))
        found = dict(database.execute("SELECT doc, term FROM terms"))
        database.rollback()
    return {word: found.get(number) or word for number, word in enumerate(new)}


@cache
def _stemmer() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", check_same_thread=False)
    atexit.register(database.close)
    database.execute(f"""CREATE VIRTUAL TABLE words USING fts5(word, tokenize="{TOKENIZER}", content='')""")
    database.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(words, instance)")
    return database


def _camel_cased(text: str) -> str:
    """The parts of each name such as `useState`."""
    return _HUMP.sub(" ", " ".join(dict.fromkeys(_CAMEL_CASE.findall(text)))) if has_humps(text) else ""


def _split(text: str) -> list[str]:
    """Python's `\\w` leaves out marks, so those that the text has are added to it."""
    marks = "" if text.isascii() else "".join(sorted(filter(_is_mark, set(text))))
    return re.findall(rf"(?:[^\W_]|[{marks}])+", text) if marks else _WORD.findall(text)


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _bounded(literal: str) -> str:
    if _UNSPACED_RUN.match(literal):
        return literal
    before = r"(?<![a-uw-z0-9_])(?<!\d\.)" if literal[0].isdigit() else r"(?<![a-z0-9_])"  # v1.2 holds 1.2
    return rf"{before}{re.escape(literal)}(?![a-z0-9_]|\.\d)"


def _normal(text: str) -> str:
    if not text.isascii():
        # In lower case, Turkish's dotted capital would become two characters.
        text = _OPTIONAL.sub("", unicodedata.normalize("NFKC", well_formed(text))).replace("İ", "I")
    # Looking for a character takes a hundredth of the time that each pattern would.
    if "'" in text or "’" in text:
        text = _CONTRACTION.sub("", text)
    if "#" in text or "++" in text:
        text = _LANGUAGE.sub(lambda found: found[1] + ("sharp" if found[2] == "#" else "plusplus"), text)
    return text


def _spaced(text: str) -> str:
    plain = _normal(text)
    return plain if plain.isascii() else _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", plain)

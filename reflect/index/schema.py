"""The two SQLite files of an index. Both are disposable, so a new layout gets a new file name."""

from reflect.index import chunk, keywords

_LAYOUT = 2

CATALOG_FILE = f"catalog-{_LAYOUT}.{chunk.VERSION}.{keywords.VERSION}.sqlite"
VECTORS_FILE = "vectors.sqlite"

# `state` changes with every write that could change an answer, so whatever is derived can be kept until then.
_META = """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
    INSERT INTO meta VALUES ('state', hex(randomblob(8)));
"""

# Paths are bytes, since a file's name need not be UTF-8. `length` counts a note's tokens.
CATALOG = f"""
    {_META}
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE, stamp TEXT NOT NULL,
        hash TEXT NOT NULL, identity TEXT NOT NULL, suspect INTEGER NOT NULL, copy INTEGER NOT NULL DEFAULT 0,
        lesson INTEGER NOT NULL, private INTEGER NOT NULL, pinned INTEGER NOT NULL,
        withdrawn INTEGER NOT NULL, length INTEGER NOT NULL DEFAULT 0,
        kind TEXT NOT NULL, marks TEXT, confidence REAL, tags TEXT NOT NULL,
        task_type TEXT, domain TEXT, complexity TEXT, quality REAL, problem TEXT
    );
    CREATE INDEX notes_by_identity ON notes (identity);
    CREATE INDEX notes_by_hash ON notes (hash);
    CREATE INDEX notes_with_problems ON notes (path) WHERE problem IS NOT NULL;
    CREATE TABLE contents (id INTEGER PRIMARY KEY, note BLOB NOT NULL);
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, note INTEGER NOT NULL, hash TEXT NOT NULL, text TEXT NOT NULL
    );
    CREATE INDEX passages_by_note ON passages (note, hash);
    CREATE INDEX passages_by_hash ON passages (hash, note);
    CREATE VIRTUAL TABLE words USING fts5({", ".join(keywords.COLUMNS)}, tokenize="{keywords.TOKENIZER}");
    CREATE VIRTUAL TABLE terms USING fts5vocab(words, row);
    CREATE VIRTUAL TABLE places USING fts5vocab(words, instance);
    CREATE TABLE stored (trace INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (trace, hash)) WITHOUT ROWID;
"""

VECTORS = f"""
    {_META}
    CREATE TABLE passage_vectors (
        model TEXT NOT NULL, hash TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (model, hash)
    );
    CREATE TABLE text_vectors (
        model TEXT NOT NULL, hash TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (model, hash)
    );
"""

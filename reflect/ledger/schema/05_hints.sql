ALTER TABLE sessions ADD COLUMN said_at REAL;
CREATE TABLE hints (
    id INTEGER PRIMARY KEY AUTOINCREMENT, rule TEXT NOT NULL, project TEXT NOT NULL,
    confidence REAL NOT NULL, kept_at REAL NOT NULL, moving INTEGER NOT NULL, draft TEXT NOT NULL
);
CREATE INDEX hints_by_project ON hints (project, rule);
CREATE INDEX hints_by_rule ON hints (rule);
CREATE INDEX hints_by_age ON hints (kept_at);
CREATE INDEX hints_moving ON hints (id) WHERE moving;
CREATE TABLE verdicts (pair TEXT PRIMARY KEY, relation TEXT NOT NULL, at REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE long_texts (mark TEXT PRIMARY KEY, session TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX sessions_by_source ON sessions (source);
CREATE INDEX finished_parts_by_session ON finished_parts (session)

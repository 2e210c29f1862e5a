CREATE TABLE firings (
    note_key TEXT NOT NULL, session TEXT NOT NULL, at REAL NOT NULL,
    trigger TEXT NOT NULL, action TEXT NOT NULL,
    heeded INTEGER -- whether the agent then did something else, and NULL while that is unknown
);
CREATE INDEX firings_by_note ON firings (note_key, session);

CREATE TABLE last_recalls (note_key TEXT PRIMARY KEY, prompt_terms TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE wrong_recalls (
    note_key TEXT NOT NULL, prompt_terms TEXT NOT NULL, PRIMARY KEY (note_key, prompt_terms)
) WITHOUT ROWID

-- A copy of each pending proposal, since `git clean` removes the ignored folder that holds them.
CREATE TABLE proposal_copies (name BLOB PRIMARY KEY, data BLOB NOT NULL);
-- The decisions that were written into the kiln. A row outlives an undone decision until its file is removed.
CREATE TABLE published_decisions (decision INTEGER PRIMARY KEY, file TEXT NOT NULL);
CREATE INDEX changes_by_path ON changes (path);
-- Each lesson and guard as it was when a session last started.
CREATE TABLE seen_notes (note_key TEXT PRIMARY KEY, wording TEXT NOT NULL, guard TEXT NOT NULL);

-- Transcripts that `sweep --again` has yet to redo, and when it was asked to.
CREATE TABLE redo (path TEXT PRIMARY KEY, since REAL NOT NULL);
-- Proposals that unattended reviews of fresh sessions staged. They count towards `max_pending`.
CREATE TABLE unattended_proposals (id TEXT PRIMARY KEY) WITHOUT ROWID;
-- What unattended sweeps have logged, and will not log again.
CREATE TABLE logged_notices (notice TEXT PRIMARY KEY) WITHOUT ROWID;

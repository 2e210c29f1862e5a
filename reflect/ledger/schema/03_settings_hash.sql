-- A skipped transcript used to keep the hash of its settings in `reason`.
ALTER TABLE transcripts ADD COLUMN settings_hash TEXT NOT NULL DEFAULT '';
UPDATE transcripts SET settings_hash = reason, reason = '' WHERE status = 'skipped';

-- Older rows have only a sentence, so this is the one place that reads a cause from its wording.
ALTER TABLE sessions ADD COLUMN cause TEXT NOT NULL DEFAULT '';
UPDATE sessions SET cause = CASE
    WHEN status = 'reviewed' THEN CASE reason WHEN 'nothing to save' THEN 'nothing_to_save' ELSE '' END
    WHEN instr(reason, '`daily_calls`') OR instr(reason, '`daily_spend`') THEN 'daily_cap'
    WHEN status = 'skipped' AND instr(reason, '`min_turns`') THEN 'too_short'
    WHEN status = 'skipped' AND reason = 'no messages' THEN 'empty'
    WHEN status = 'skipped' THEN 'excluded'
    WHEN agent = '' THEN 'unreadable'
    WHEN instr(reason, 'Calls are paused until') THEN 'paused'
    ELSE 'error'
END;
UPDATE sessions SET status = 'skipped', failures = 0 WHERE cause = 'daily_cap'

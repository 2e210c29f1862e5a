CREATE TABLE dismissed_findings (id TEXT PRIMARY KEY)

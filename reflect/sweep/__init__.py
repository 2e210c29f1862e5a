"""The backlog of finished sessions, and the worker that reviews it."""

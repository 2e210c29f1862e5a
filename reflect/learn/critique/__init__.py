"""Judging an output, revising it, and learning from the revision."""

"""Lessons from critique, retries and trials."""

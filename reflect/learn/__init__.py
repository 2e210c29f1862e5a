"""Lessons from reasoning, critique and failed attempts."""

"""Reasoning traces: extracting, scoring and proposing them."""

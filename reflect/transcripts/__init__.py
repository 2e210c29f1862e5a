"""Readers for agents' transcripts."""

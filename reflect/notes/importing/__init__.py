"""Bringing in the rules that instruction files and agents' own memories already hold."""

"""Ranking, scope and the relevance floor."""

"""Notes and proposals on disk."""

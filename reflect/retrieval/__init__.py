"""Getting notes back: search, recall, related notes and export."""

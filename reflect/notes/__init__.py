"""Looking after accepted notes."""

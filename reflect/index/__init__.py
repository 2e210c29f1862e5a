"""The disposable search index: keywords and vectors."""

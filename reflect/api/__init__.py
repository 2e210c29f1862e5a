"""The use cases. Nothing here prints."""

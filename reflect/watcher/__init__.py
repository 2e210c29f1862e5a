"""The long-lived process that keeps the index warm and answers hooks."""

"""Measuring whether a lesson helps on other tasks."""

"""Giving a lesson at the action that it is about. The hook imports this package, so it holds no code."""

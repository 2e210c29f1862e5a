"""From a session to checked drafts."""

"""Marks on the text that we give to agents, so that it is never learned from again."""

RECALL_OPEN = "<reflect-notes>"
RECALL_CLOSE = "</reflect-notes>"
EXPORT_OPEN = "<!-- reflect:begin -->"
EXPORT_CLOSE = "<!-- reflect:end -->"
# Opens every prompt that we send, since a `command` reviewer saves that prompt as a session of its own.
OWN_RUN = "<!-- reflect:own-run -->"
# Set for every process that we start, so that its hooks do nothing.
OWN_RUN_VARIABLE = "REFLECT_OWN_RUN"

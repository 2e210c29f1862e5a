"""The way into the queue, and the proposals that wait in it."""

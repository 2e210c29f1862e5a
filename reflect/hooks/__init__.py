"""What agents run, and how it is installed."""

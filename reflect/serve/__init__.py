"""Long-lived processes: the watcher and the MCP server."""

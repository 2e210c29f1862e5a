"""What starts work unattended: hooks, their installers and the sweep."""

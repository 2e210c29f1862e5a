#!/bin/sh
# The plugin's hook. `--plugin` makes reflect pass over any event that a hook in your settings answers too.
if command -v reflect >/dev/null; then
    reflect hook claude-code --plugin
elif [ "${1-}" = start ]; then
    echo '{"systemMessage": "The reflect plugin does nothing until the `reflect` command is on PATH. Its README says how to install it."}'
fi
exit 0

#!/bin/sh
# Runs the tests that use the agents' own programs: run.sh [PYTEST ARGUMENTS]. It needs Linux and npm.
# The programs come from npm into $AGENT_PROGRAMS, and run where nothing but loopback can be reached.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
python=${PYTHON:-python}
export AGENT_PROGRAMS="${AGENT_PROGRAMS:-$here/../../.agents}"

if [ ! -d "$AGENT_PROGRAMS/node_modules/.bin" ]; then
    # The two versions of OpenCode give their programs the same name.
    mkdir -p "$AGENT_PROGRAMS/opencode2"
    npm install --prefix "$AGENT_PROGRAMS/opencode2" --no-audit --no-fund @opencode/cli@2.2.5
    cp "$here/package.json" "$AGENT_PROGRAMS"
    npm install --prefix "$AGENT_PROGRAMS" --no-audit --no-fund
    # The embedding model cannot be fetched from inside the namespace.
    "$python" -m pytest -q "$here/../retrieval/test_ranking.py"
fi

[ $# -gt 0 ] || set -- "$here"
HF_HUB_OFFLINE=1 exec unshare --map-root-user --net \
    sh -c 'ip link set lo up && exec "$@"' sh "$python" -m pytest "$@"

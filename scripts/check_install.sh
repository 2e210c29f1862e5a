#!/bin/sh
# Installs from a built wheel, then from this repository's git URL, and runs the loop outside the checkout.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
for source in dist/*.whl "git+file://$checkout"; do
    venv/bin/pip install --quiet "$source"
    sh "$checkout/scripts/demo.sh" "$scratch/venv/bin/reflect" >demo.log 2>&1 || { cat demo.log; exit 1; }
    venv/bin/pip uninstall --quiet --yes reflect-kiln
    echo "The loop runs when installed from $source"
done

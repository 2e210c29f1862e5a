#!/bin/sh
# Walks the whole loop on a scratch copy of kiln-example/. Usage: demo.sh PATH_TO_REFLECT
set -eu
program=$1
example=$(cd "$(dirname "$0")/../kiln-example" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Only the embedding model is kept, in its usual cache. Your settings, keys and agents are out of reach.
export HF_HOME="${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}"
export HOME="$scratch/home"
for name in $(env | sed -n -E 's/^((ANTHROPIC_|CLAUDE|CODEX|GEMINI|OPENAI_|REFLECT_|CRUCIBLE_|XDG_)[A-Za-z0-9_]*)=.*/\1/p'); do
    unset "$name"
done
mkdir "$HOME"
cp -R "$example" "$scratch/kiln"
cd "$scratch/kiln"

step() {
    printf '\n\n# %s\n' "$1"
}

show() {
    printf '\n$ reflect'
    for word in "$@"; do
        case $word in *" "*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    printf '\n'
    "$program" "$@"
}

question="install the date picker package with npm"

step "Make the folder a kiln."
show init --no-input .

step "Review three finished sessions. The first run downloads a 23 MB embedding model."
show run transcripts
show proposals list -f table

id=$("$program" proposals list -f ids --session date-picker | head -n 1)
step "Each proposal quotes the words that it rests on."
show proposals show "$id"

step "Until you accept it, it is never recalled."
show recall "$question"

step "Accept it. (For a whole queue, there is 'reflect proposals review'.)"
show proposals accept "$id"
show search "$question" -n 2

step "From now on, this is what the agent's hook adds to such a prompt."
show recall "$question"
"$program" recall "$question" --json | grep -q pnpm

step "Reviewing the same sessions again costs nothing and stages nothing."
show run transcripts
show status

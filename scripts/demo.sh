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

# The example's sessions took place in a project, so make one for them.
project="$scratch/bike-shop"
git init --quiet "$project"
git -C "$project" remote add origin https://example.com/acme/bike-shop.git
sed "s|/home/dev/bike-shop|$project|" "$example/transcripts/date-picker.jsonl" >"$scratch/kiln/transcripts/date-picker.jsonl"
cd "$project"

# No watcher and no background review may outlive the scratch folder.
export REFLECT_AUTO_WATCH=false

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

# Sends the hook the event that Claude Code sends before a shell call, and prints why it was denied.
attempt() {
    printf '\nThe agent tries: %s\n' "$1"
    printf '{"hook_event_name": "PreToolUse", "session_id": "tomorrow", "cwd": "%s", "tool_name": "Bash",
        "tool_input": {"command": "%s"}}' "$project" "$1" | "$program" hook claude-code >"$scratch/reply"
    "$(dirname "$program")/python" -c '
import json, sys
reply = json.loads(sys.stdin.read() or "{}").get("hookSpecificOutput", {})
print(reply["permissionDecisionReason"] if reply.get("permissionDecision") == "deny" else "It goes ahead.")
' <"$scratch/reply"
}

question="install the date picker package with npm"

step "Make a folder of notes a kiln."
show init --no-input ../kiln

step "Review three finished sessions. The first run downloads a 23 MB embedding model."
show run ../kiln/transcripts
show proposals list -f table

id=$("$program" proposals list -f ids --session date-picker | head -n 1)
step "Each proposal quotes the words that it rests on. This one names an action, so it comes with a guard."
show proposals show "$id"
show guards test "$id"

step "Until you accept it, the agent never gets it."
show recall "$question"

step "Accept it. (For a whole queue, there is 'reflect proposals review'.)"
show proposals accept "$id"

step "Reviewing the same sessions again costs nothing and stages nothing."
show run ../kiln/transcripts

step "From now on, each session in this project starts with a briefing."
show recall --start

step "A prompt also brings the notes that apply to it."
show recall "$question"
"$program" recall "$question" --json | grep -q pnpm

step "And if the agent is about to make the same mistake, the guard stops it."
attempt "pnpm add react-day-picker"
attempt "npm install react-day-picker"
grep -q '"deny"' "$scratch/reply"

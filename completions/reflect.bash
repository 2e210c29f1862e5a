# bash completion for reflect
# Written by `make generated`.
_reflect() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
    local command='' options='' valued='' choices='' proposals='' kiln=() index word
    for ((index = 1; index < COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        [[ ${COMP_WORDS[index-1]} == --kiln ]] && kiln=(--kiln "${word/#\~/$HOME}")
        case "${command:+$command }$word" in
            init|run|sweep|import|index|watch|search|recall|export|status|doctor|hook|uninstall|mcp|critique|retry|trial|sessions|'sessions list'|'sessions show'|proposals|'proposals list'|'proposals show'|'proposals add'|'proposals edit'|'proposals review'|'proposals accept'|'proposals reject'|'proposals undo'|'proposals restore'|'proposals hints'|'proposals promote'|'proposals split'|notes|'notes list'|'notes show'|'notes edit'|'notes applied'|'notes pin'|'notes restore'|'notes delete'|'notes guard'|'notes audit'|'notes retire'|'notes merge'|'notes scope'|'notes undo'|guards|'guards list'|'guards test'|projects|'projects list'|'projects link'|'projects unlink'|config|'config list'|'config get'|'config set'|'config unset'|hooks|'hooks install'|'hooks uninstall'|'hooks list'|trace|'trace extract'|'trace evaluate') command="${command:+$command }$word" ;;
        esac
    done
    case "$command" in
        '') options='--version --help' choices='init run sweep import index watch search recall export status doctor hook uninstall mcp critique retry trial sessions proposals notes guards projects config hooks trace' ;;
        init) options='--share --preset --default --no-input --kiln --json --help' valued='--share --preset --kiln' ;;
        run) options='--dry-run --again --model --provider --base-url --min-turns --max-proposals --timeout --kiln --json --help' valued='--model --provider --base-url --min-turns --max-proposals --timeout --kiln' ;;
        sweep) options='--since --agent --project --exclude --limit --retry-failed --again --dry-run --yes -y --unattended --model --provider --base-url --kiln --json --help' valued='--since --agent --project --exclude --limit --model --provider --base-url --kiln' ;;
        import) options='--project --global --dry-run --kiln --json --help' valued='--project --kiln' ;;
        index) options='--rebuild --json --kiln --help' valued=--kiln ;;
        watch) options='--stop --background --json --kiln --help' valued=--kiln ;;
        search) options='--limit -n --tag --project --kind --min-confidence --task-type --domain --complexity --min-quality --explain --json --kiln --help' valued='--limit -n --tag --project --kind --min-confidence --task-type --domain --complexity --min-quality --kiln' ;;
        recall) options='--session --start --agent --wrong --unmark --explain --json --kiln --help' valued='--session --agent --wrong --unmark --kiln' ;;
        export) options='--global --personal --max-chars --check --kiln --json --help' valued='--max-chars --kiln' ;;
        status) options='--kiln --json --help' valued=--kiln ;;
        doctor) options='--fix --kiln --json --help' valued=--kiln ;;
        hook) options='--kiln --help' valued=--kiln ;;
        uninstall) options='--purge --yes -y --dry-run --kiln --json --help' valued=--kiln ;;
        mcp) options='--kiln --help' valued=--kiln ;;
        critique) options='--task --rubric --threshold --rounds --learn --critic --model --provider --base-url --json --kiln --help' valued='--task --rubric --threshold --rounds --critic --model --provider --base-url --kiln' ;;
        retry) options='--task --check --tries --window --timeout --model --provider --base-url --json --kiln --help' valued='--task --check --tries --window --timeout --model --provider --base-url --kiln' ;;
        trial) options='--tasks --repeats --jobs -j --timeout --json --kiln --help' valued='--tasks --repeats --jobs -j --timeout --kiln' proposals=yes ;;
        sessions) options=--help choices='list show' ;;
        'sessions list') options='--agent --since --all --kiln --json --help' valued='--agent --since --kiln' ;;
        'sessions show') options='--full --kiln --json --help' valued=--kiln ;;
        proposals) options=--help choices='list show add edit review accept reject undo restore hints promote split' ;;
        'proposals list') options='--all -f --format --session --project --older-than --newer-than --min-confidence --max-confidence --kiln --json --help' valued='-f --format --session --project --older-than --newer-than --min-confidence --max-confidence --kiln' ;;
        'proposals show') options='--raw --kiln --json --help' valued=--kiln proposals=yes ;;
        'proposals add') options='--title --body --suggestion --confidence --session --tag --tags --target --project --kiln --json --help' valued='--title --body --suggestion --confidence --session --tag --tags --target --project --kiln' ;;
        'proposals edit') options='--kiln --json --help' valued=--kiln proposals=yes ;;
        'proposals review') options='--all --session --project --kiln --json --help' valued='--session --project --kiln' ;;
        'proposals accept') options='--all --to --replace --add-to --into --force --session --project --older-than --newer-than --min-confidence --max-confidence --kiln --json --help' valued='--to --replace --add-to --into --session --project --older-than --newer-than --min-confidence --max-confidence --kiln' proposals=yes ;;
        'proposals reject') options='--all --reason --forget --session --project --older-than --newer-than --min-confidence --max-confidence --kiln --json --help' valued='--reason --session --project --older-than --newer-than --min-confidence --max-confidence --kiln' proposals=yes ;;
        'proposals undo') options='--kiln --json --help' valued=--kiln ;;
        'proposals restore') options='--forget --kiln --json --help' valued=--kiln ;;
        'proposals hints') options='--project --all --clear --kiln --json --help' valued='--project --kiln' ;;
        'proposals promote') options='--kiln --json --help' valued=--kiln ;;
        'proposals split') options='--kiln --json --help' valued=--kiln proposals=yes ;;
        notes) options=--help choices='list show edit applied pin restore delete guard audit retire merge scope undo' ;;
        'notes list') options='--session --min-confidence --project --tag --lessons --sort --kiln --json --help' valued='--session --min-confidence --project --tag --sort --kiln' ;;
        'notes show') options='--kiln --json --help' valued=--kiln ;;
        'notes edit') options='--body --text --title --confidence --kiln --json --help' valued='--body --text --title --confidence --kiln' ;;
        'notes applied') options='--session --kiln --json --help' valued='--session --kiln' ;;
        'notes pin') options='--off --kiln --json --help' valued=--kiln ;;
        'notes restore') options='--kiln --json --help' valued=--kiln ;;
        'notes delete') options='--yes -y --kiln --json --help' valued=--kiln ;;
        'notes guard') options='--command --file --finish --action --off --remove --kiln --json --help' valued='--command --file --action --kiln' ;;
        'notes audit') options='--review --no-model --all --kiln --json --help' valued=--kiln ;;
        'notes retire') options='--kiln --json --help' valued=--kiln ;;
        'notes merge') options='--kiln --json --help' valued=--kiln ;;
        'notes scope') options='--project --global --kiln --json --help' valued='--project --kiln' ;;
        'notes undo') options='--kiln --json --help' valued=--kiln ;;
        guards) options=--help choices='list test' ;;
        'guards list') options='--kiln --json --help' valued=--kiln ;;
        'guards test') options='--kiln --json --help' valued=--kiln ;;
        projects) options=--help choices='list link unlink' ;;
        'projects list') options='--kiln --json --help' valued=--kiln ;;
        'projects link') options='--kiln --json --help' valued=--kiln ;;
        'projects unlink') options='--kiln --json --help' valued=--kiln ;;
        config) options=--help choices='list get set unset' ;;
        'config list') options='--changed --kiln --json --help' valued=--kiln ;;
        'config get') options='--kiln --json --help' valued=--kiln ;;
        'config set') options='--in-kiln --user --kiln --json --help' valued=--kiln ;;
        'config unset') options='--in-kiln --user --kiln --json --help' valued=--kiln ;;
        hooks) options=--help choices='install uninstall list' ;;
        'hooks install') options='--project --dry-run --kiln --json --help' valued=--kiln choices='claude-code codex gemini opencode cursor copilot git cron launchd systemd' ;;
        'hooks uninstall') options='--project --dry-run --kiln --json --help' valued=--kiln choices='claude-code codex gemini opencode cursor copilot git cron launchd systemd' ;;
        'hooks list') options='--kiln --json --help' valued=--kiln ;;
        trace) options=--help choices='extract evaluate' ;;
        'trace extract') options='--markup --no-markup --agent --no-agent --prose --no-prose --session --propose --threshold --json --kiln --help' valued='--session --threshold --kiln' ;;
        'trace evaluate') options='--session --propose --threshold --model --provider --base-url --json --kiln --help' valued='--session --threshold --model --provider --base-url --kiln' ;;
    esac
    case "$command $previous" in
        'proposals list -f') proposals='' choices='table json plain ids' ;;
        'proposals list --format') proposals='' choices='table json plain ids' ;;
        'notes list --sort') proposals='' choices='path use confidence date' ;;
        'notes guard --action') proposals='' choices='remind pause block' ;;
        *) [[ " $valued " == *" $previous "* ]] && return ;;
    esac
    COMPREPLY=()
    if [[ $current == -* ]]; then
        choices=$options
    elif [[ $proposals ]]; then
        # Ids are file names, so they are quoted and never expanded.
        while IFS= read -r word; do
            [[ $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")")
        done < <(reflect proposals list --all -f ids ${kiln[@]+"${kiln[@]}"} 2>/dev/null)
        return
    fi
    COMPREPLY=($(compgen -W "$choices" -- "$current"))
}
complete -o default -F _reflect reflect

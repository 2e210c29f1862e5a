"""Static completion scripts. Only proposal ids need the program to run."""

from shlex import quote

from scripts.command_tree import Command

_NOTICE = "# Written by `make generated`."

_BASH = """\
# bash completion for reflect
{notice}
_reflect() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}}
    local command='' options='' valued='' choices='' proposals='' kiln=() index word
    for ((index = 1; index < COMP_CWORD; index++)); do
        word=${{COMP_WORDS[index]}}
        [[ ${{COMP_WORDS[index-1]}} == --kiln ]] && kiln=(--kiln "${{word/#\\~/$HOME}}")
        case "${{command:+$command }}$word" in
            {names}) command="${{command:+$command }}$word" ;;
        esac
    done
    case "$command" in
{commands}
    esac
    case "$command $previous" in
{values}
        *) [[ " $valued " == *" $previous "* ]] && return ;;
    esac
    COMPREPLY=()
    if [[ $current == -* ]]; then
        choices=$options
    elif [[ $proposals ]]; then
        # Ids are file names, so they are quoted and never expanded.
        while IFS= read -r word; do
            [[ $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")")
        done < <(reflect proposals list --all -f ids ${{kiln[@]+"${{kiln[@]}}"}} 2>/dev/null)
        return
    fi
    COMPREPLY=($(compgen -W "$choices" -- "$current"))
}}
complete -o default -F _reflect reflect
"""

_ZSH = """\
#compdef reflect
{notice}
local command='' word proposals=''
local -a flags valued choices kiln
local -i index
for ((index = 2; index < CURRENT; index++)); do
    word=$words[index]
    [[ $words[index-1] == --kiln ]] && kiln=(--kiln "${{${{(Q)word}}/#\\~/$HOME}}")
    case "${{command:+$command }}$word" in
        {names}) command="${{command:+$command }}$word" ;;
    esac
done
case "$command" in
{commands}
esac
case "$command $words[CURRENT-1]" in
{values}
    *) (($valued[(Ie)$words[CURRENT-1]])) && {{ _files; return }} ;;
esac
if [[ $words[CURRENT] == -* ]]; then
    _describe option flags
elif [[ -n $proposals ]]; then
    compadd -- ${{(f)"$(reflect proposals list --all -f ids $kiln 2>/dev/null)"}}
elif (($#choices)); then
    _describe command choices
else
    _files
fi
"""

_FISH = """\
# fish completion for reflect
{notice}
function __reflect_is
    set -l command
    for word in (commandline -opc)[2..]
        contains -- (string join ' ' -- $command $word) {names}; and set -a command $word
    end
    test "$command" = "$argv"
end

function __reflect_proposals
    set -l words (commandline -opc)
    set -l kiln
    if set -l at (contains -i -- --kiln $words)
        set kiln --kiln $words[(math $at + 1)]
    end
    reflect proposals list --all -f ids $kiln 2>/dev/null
end

{lines}
"""


def bash(tree: Command) -> str:
    def settings(command: Command) -> str:
        flags = [flag for option in command.options for flag in option.flags]
        values = {
            "options": " ".join([*flags, "--help"]),
            "valued": " ".join(_valued(command)),
            "choices": " ".join(command.choices),
            "proposals": "yes" * command.takes_proposals,
        }
        return " ".join(f"{name}={quote(value)}" for name, value in values.items() if value)

    commands = [f"        {quote(command.name)}) {settings(command)} ;;" for command in tree.walk()]
    values = [
        f"        {quote(key)}) proposals='' choices={quote(' '.join(choices))} ;;"
        for key, choices in _values(tree)
    ]
    return _filled(_BASH, tree, commands, values)


def zsh(tree: Command) -> str:
    def settings(command: Command) -> str:
        described = {child.words[-1]: f"{child.words[-1]}:{child.help}" for child in command.children}
        arrays = {
            "flags": [f"{flag}:{option.help}" for option in command.options for flag in option.flags],
            "valued": _valued(command),
            "choices": [described.get(choice, choice) for choice in command.choices],
        }
        lines = [f"{name}=({' '.join(map(quote, items))})" for name, items in arrays.items() if items]
        return "\n        ".join(lines + ["proposals=yes"] * command.takes_proposals)

    commands = [f"    {quote(command.name)})\n        {settings(command)} ;;" for command in tree.walk()]
    values = [
        f"    {quote(key)}) proposals='' choices=({' '.join(choices)}) ;;" for key, choices in _values(tree)
    ]
    return _filled(_ZSH, tree, commands, values)


def fish(tree: Command) -> str:
    lines = []
    for command in tree.walk():
        start = f"complete -c reflect -n {quote(f'__reflect_is {command.name}'.strip())}"
        helps = {child.words[-1]: f" -d {quote(child.help)}" for child in command.children}
        lines += [f"{start} -f -a {choice}{helps.get(choice, '')}" for choice in command.choices]
        if command.takes_proposals:
            lines.append(f"{start} -f -a '(__reflect_proposals)'")
        for option in command.options:
            flags = " ".join(f"-l {flag[2:]}" if flag[1] == "-" else f"-s {flag[1]}" for flag in option.flags)
            value = (
                f" -x -a {quote(' '.join(option.choices))}" if option.choices else " -r" * bool(option.value)
            )
            lines.append(f"{start} {flags}{value} -d {quote(option.help)}")
    names = " ".join(quote(command.name) for command in tree.walk()[1:])
    return _FISH.format(notice=_NOTICE, names=names, lines="\n".join(lines))


def _filled(template: str, tree: Command, commands: list[str], values: list[str]) -> str:
    names = "|".join(quote(command.name) for command in tree.walk()[1:])
    return template.format(
        notice=_NOTICE, names=names, commands="\n".join(commands), values="\n".join(values)
    )


def _valued(command: Command) -> list[str]:
    return [flag for option in command.options if option.value for flag in option.flags]


def _values(tree: Command) -> list[tuple[str, list[str]]]:
    return [
        (f"{command.name} {flag}", option.choices)
        for command in tree.walk()
        for option in command.options
        if option.choices
        for flag in option.flags
    ]

"""`reflect notes guard`, `audit`, `retire`, `merge` and `scope`."""

import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

import typer

from reflect import projects
from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, NoteArgument, kiln_from, project_from
from reflect.errors import InputError
from reflect.guards.guard import Guard, parse_guard
from reflect.guards.history import folder_of, try_guards
from reflect.guards.suggest import suggest_guard
from reflect.kiln.decide import Decided, new_batch
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.lookup import find_note
from reflect.kiln.notes import Note
from reflect.kiln.outgoing import may_leave
from reflect.lesson_body import lesson_of
from reflect.notes import tidy
from reflect.notes.audit import Finding, audit_notes
from reflect.notes.guard_text import as_options
from reflect.text import counted, squeeze

_UNDO = "`reflect notes undo` takes it back."
_PROJECT_HELP = "A project's folder or name; . is this one."


def guard(
    name: NoteArgument,
    commands: Annotated[
        list[str] | None, typer.Option("--command", metavar="WORDS", help="A command, such as 'git push'.")
    ] = None,
    patterns: Annotated[
        list[str] | None, typer.Option("--file", metavar="GLOB", help="Files that are about to be edited.")
    ] = None,
    finish: Annotated[bool, typer.Option("--finish", help="When the agent stops after an edit.")] = False,
    action: Annotated[
        Literal["remind", "pause", "block"] | None, typer.Option(help="What happens then.")
    ] = None,
    off: Annotated[bool, typer.Option("--off", "--remove", help="Remove the guard.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a note to the agent at the action that it is about. With no option, show or suggest a guard."""
    given = parse_guard({"command": commands, "file": patterns, "finish": finish})
    if off and (given or action):
        raise typer.BadParameter("--off removes the guard, so it goes with no other option.")
    kiln = kiln_from(kiln_path)
    note = find_note(kiln.root, name)
    if off or given or action:
        wanted = None if off else _changed_guard(note, given, action)
        tidy.guard_note(kiln, note.path, wanted)
    else:
        wanted = parse_guard(note.guard)
    suggested = None if wanted or off else suggest_guard(note.title, lesson_of(note.body))
    _report_guard(kiln, note, wanted, suggested, as_json)


def _changed_guard(note: Note, given: Guard | None, action: str | None) -> Guard:
    """What is given replaces the commands, files and finish together. The action stays unless it is given."""
    old = None
    with suppress(InputError):  # a broken guard is just replaced
        old = parse_guard(note.guard)
    if (guard := given or old) is None:
        raise InputError(f"{note.path} has no guard yet.", remedy="Give --command, --file or --finish too.")
    return replace(guard, action=action or (old.action if old else None))


def _report_guard(
    kiln: Kiln, note: Note, guard: Guard | None, suggested: Guard | None, as_json: bool
) -> None:
    tried = guard or suggested
    test = try_guards(kiln, [tried], folder_of(kiln, note.project, current_folder()))[0] if tried else None
    if guard and not may_leave(kiln, note, "agent"):
        output.warn(f"No agent gets {note.path}, so its guard will not fire. See `reflect notes show`.")
    if as_json:
        guards = {"guard": guard and guard.as_fields(), "suggested": suggested and suggested.as_fields()}
        output.emit({"path": note.path, "title": note.title, **guards, "test": test})
        return
    output.say(f"{note.path}: {guard.describe() if guard else 'no guard'}")
    if suggested:
        output.say(f"Suggested: reflect notes guard {shlex.quote(note.path)} {as_options(suggested)}")
    if test:
        output.say(test.summary(), "yellow" if test.nags else "dim")
        for example in test.examples:
            output.say(f"  {example}", "dim")


def described(raw_guard: object) -> str:
    """A note's `guard` in a line, even if it is malformed."""
    try:
        parsed = parse_guard(raw_guard)
    except InputError as error:
        return f"it never fires. {error}"
    return parsed.describe() if parsed else "none"


def audit(
    review: Annotated[bool, typer.Option("--review", help="Go through the findings, one key each.")] = False,
    no_model: Annotated[bool, typer.Option("--no-model", help="Ask no model, even if one is set.")] = False,
    dismissed: Annotated[bool, typer.Option("--all", help="Include what you said was fine.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find lessons that conflict, repeat each other or have gone stale. It changes no note by itself."""
    if review and (as_json or not (sys.stdin.isatty() and sys.stdout.isatty())):
        raise InputError(
            "`notes audit --review` needs a terminal, and prints no JSON.",
            remedy="In a script, use `notes audit --json`, then `notes retire` and `notes merge`.",
        )
    kiln = kiln_from(kiln_path)
    result = audit_notes(kiln, use_model=not no_model, dismissed=dismissed)
    for notice in result.notices:
        output.note(notice)
    own = [finding for finding in result.findings if not finding.other_kiln]  # the screen changes one kiln
    if as_json:
        output.emit(result.findings)
    elif review and own:
        _walk(kiln, own)
        for finding in result.findings:
            if finding.other_kiln:
                _print_finding(kiln, finding)
    else:
        for finding in result.findings:
            _print_finding(kiln, finding)
        fine = f", apart from {result.dismissed} that you said were fine" if result.dismissed else ""
        output.say(f"{counted(len(result.findings), 'finding')} in {counted(result.checked, 'note')}{fine}.")
        if own:
            output.note("Go through them with `reflect notes audit --review`.")


def _print_finding(kiln: Kiln, finding: Finding) -> None:
    output.say(
        f"{finding.kind if finding.certain else 'perhaps ' + finding.kind}: {finding.reason}", "yellow"
    )
    for path, title in zip(finding.paths, finding.titles, strict=True):
        output.say(f"  {path}: {squeeze(title)}")
    if finding.other_kiln:
        theirs = os.path.relpath(kiln.root / finding.paths[1], finding.other_kiln)
        output.say("  They are in two kilns that are recalled together here. To retire one:", "dim")
        for path, root in ((finding.paths[0], str(kiln.root)), (theirs, finding.other_kiln)):
            output.say(f"    {shlex.join(['reflect', 'notes', 'retire', path, '--kiln', root])}", "dim")
    output.say()


def _walk(kiln: Kiln, findings: Sequence[Finding]) -> None:
    from reflect.cli.screen.audit import AuditReview
    from reflect.cli.screen.terminal import Terminal

    with Terminal(sys.stdout) as terminal:
        screen = AuditReview(kiln, terminal, findings)
        decided = screen.run()
    for made in decided:
        output.say(f"{'Retired' if made.action == 'retire' else 'Merged into'} {made.path}")
        if made.remark:
            output.warn(f"  {made.remark}")
    output.say(f"{len(findings) - screen.left} settled, {screen.left} left.", "bold")


def retire(
    names: Annotated[list[str], typer.Argument(metavar="NOTE...", help="Paths, file names or titles.")],
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep notes from every agent and export. They stay in the kiln, and search still finds them."""
    kiln, batch = kiln_from(kiln_path), new_batch()
    paths = dict.fromkeys(find_note(kiln.root, name).path for name in names)
    _report([tidy.retire_note(kiln, path, batch=batch) for path in paths], "Retired {path}", as_json)


def merge(
    keep: Annotated[str, typer.Argument(metavar="KEEP", help="The note that stays in force.")],
    others: Annotated[list[str], typer.Argument(metavar="OTHER...", help="The notes to add to it.")],
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add other notes' text, tags and guards to one note, and mark them as replaced by it."""
    _report([tidy.merge_notes(kiln_from(kiln_path), keep, *others)], "Merged into {path}", as_json)


def scope(
    name: NoteArgument,
    named: Annotated[str | None, typer.Argument(metavar="[PROJECT]", help=_PROJECT_HELP)] = None,
    option: Annotated[str | None, typer.Option("--project", metavar="PROJECT", help=_PROJECT_HELP)] = None,
    everywhere: Annotated[bool, typer.Option("--global", help="Make it apply in every project.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a note apply in one project, or in all of them."""
    if sum(map(bool, (named, option, everywhere))) != 1:
        raise typer.BadParameter("Give either a project, such as . for this one, or --global.")
    project = None if named == "global" else project_from(named or option)
    made = tidy.scope_note(kiln_from(kiln_path), name, project)
    if project and "/" not in project and not projects.folders_of(project):
        output.warn(
            f"No project goes by `{project}` on this machine, so no agent may get it. Give its folder."
        )
    _report([made], "{path} applies in " + (project or "every project"), as_json)


def _report(decided: Sequence[Decided], sentence: str, as_json: bool) -> None:
    if as_json:
        output.emit(decided)
    for made in decided:
        if not as_json:
            output.say(sentence.replace("{path}", made.path or "", 1))
        if made.remark:
            output.warn(f"  {made.remark}")
    if not as_json and any(made.remark != tidy.UNCHANGED for made in decided):
        output.note(_UNDO)

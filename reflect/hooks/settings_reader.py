"""Looking things up in an agent's JSON settings. The plugin's hook does so too, so this imports little."""

import json


class OurHook:
    """One of our commands in a file's `hooks`, and where it stands."""

    def __init__(self, event: str, number: int, entry: dict[str, object], place: int | None) -> None:
        self.event = event
        self.number = number  # of its entry, in the event's list
        self.place = place  # in that entry's own `hooks`, or None if the entry is the hook
        self.matcher = entry.get("matcher")
        siblings = _objects(entry.get("hooks"))
        self.hook = entry if place is None else siblings[place]
        self.command = str(self.hook["command"])
        self.keys: list[str | int] = ["hooks", event, number]  # of what to remove, to be rid of it
        if place is not None and len(siblings) > 1:
            self.keys += ["hooks", place]


def our_hooks(hooks: object) -> list[OurHook]:
    """Ours among a file's `hooks`. Some agents nest them in groups, and some do not."""
    found = []
    for event, entries in hooks.items() if isinstance(hooks, dict) else ():
        for number, entry in enumerate(_objects(entries)):
            if is_ours(entry.get("command")):
                found.append(OurHook(event, number, entry, None))
            for place, hook in enumerate(_objects(entry.get("hooks"))):
                if is_ours(hook.get("command")):
                    found.append(OurHook(event, number, entry, place))
    return found


def is_ours(command: object) -> bool:
    """Whether `launcher.command` wrote this."""
    return isinstance(command, str) and 'exec "$reflect" hook ' in command


def setting(path: str, *keys: str) -> object:
    """The value at `keys`, or None if the file is missing, broken or without it."""
    try:
        with open(path, "rb") as file:
            data = file.read()
        try:
            return lookup(json.loads(data), *keys)
        except ValueError:  # it may have comments
            from reflect.hooks import json_splice

            return lookup(json_splice.parse(data.decode(json.detect_encoding(data))), *keys)
    except (OSError, ValueError, RecursionError):
        return None


def lookup(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _objects(value: object) -> list[dict[str, object]]:
    """Each keeps its place: anything else in the list stands as an empty object."""
    return [item if isinstance(item, dict) else {} for item in value] if isinstance(value, list) else []

from pathlib import Path

from reflect.cli import output
from reflect.kiln.create import init_kiln


def init(folder: Path) -> None:
    """Make a folder a kiln."""
    output.say(str(init_kiln(folder).kiln.root))

"""`reflect mcp`."""

from importlib.util import find_spec
from pathlib import Path

from reflect import locations, routing
from reflect.cli.options import KilnOption, kiln_from
from reflect.errors import SettingError
from reflect.kiln.kiln import current_folder


def mcp(kiln_path: KilnOption = None) -> None:
    """Serve search, read, mark-applied and propose to an MCP client, over stdio. No tool accepts."""
    if find_spec("mcp") is None:
        raise SettingError(
            "The MCP server needs the `mcp` extra.", remedy="In your clone, run `pip install '.[mcp]'`."
        )
    from reflect.mcp_server import build_server

    roots = routing.kilns_for_recall(
        current_folder(), locations.absolute(str(kiln_path)) if kiln_path else None
    )
    # With no kiln that hooks would use, opening the usual one leads to the error that says why.
    kilns = [kiln_from(Path(root)) for root in roots] or [kiln_from(kiln_path)]
    build_server(*kilns).run()

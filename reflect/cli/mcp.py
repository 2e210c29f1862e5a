"""`reflect mcp`."""

from importlib.util import find_spec

from reflect.cli.options import KilnOption, kiln_from
from reflect.errors import SettingError


def mcp(kiln_path: KilnOption = None) -> None:
    """Serve search, read, mark-applied and propose to an MCP client, over stdio. No tool accepts."""
    if find_spec("mcp") is None:
        raise SettingError("The MCP server needs the `mcp` extra. In your clone, run `pip install '.[mcp]'`.")
    from reflect.serve.mcp_server import build_server

    build_server(kiln_from(kiln_path)).run()

"""Draws docs/review-screen.svg from the real review screen: `python -m scripts.screenshot`."""

import shutil
from html import escape
from itertools import groupby

from bench.generated import scratch_kiln
from scripts.generate import ROOT
from tests.support.command import Command
from tests.support.terminal import OnScreen

COLUMNS, ROWS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 80, 24, 9, 19, 14
BACKGROUND = "#1b1e24"
COLOURS = {
    "default": "#d8dee9",
    "green": "#98c379",
    "cyan": "#56b6c2",
    "magenta": "#c678dd",
    "brown": "#e5c07b",
}


def capture():
    cli = Command()
    with scratch_kiln() as kiln:
        shutil.copytree(ROOT / "kiln-example", kiln.root, dirs_exist_ok=True)
        (kiln.root / "shop/installing.md").write_text("Install packages with npm in this repo.\n")
        cli("run", kiln.root / "transcripts")
        with OnScreen("proposals", "review", columns=COLUMNS, rows=ROWS) as terminal:
            shown = terminal.shows("a accept")
            if "pnpm" not in shown:
                terminal.press("s", then="pnpm")
            return terminal.screen


def spans(screen, row):
    cells = [(column, screen.buffer[row][column]) for column in range(COLUMNS)]
    for _, run in groupby(cells, lambda item: item[1]._replace(data="")):
        run = list(run)
        column, style = run[0]
        text, x, y = (
            "".join(cell.data for _, cell in run),
            MARGIN + column * CELL_WIDTH,
            MARGIN + row * CELL_HEIGHT,
        )
        colour = COLOURS.get(style.fg, COLOURS["default"])
        if style.reverse:
            yield f'<rect x="{x}" y="{y}" width="{len(text) * CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{colour}"/>'
        if text := text.rstrip():
            font = ' font-weight="bold"' * style.bold + ' font-style="italic"' * style.italics
            yield (
                f'<text x="{x}" y="{y + 14}" fill="{BACKGROUND if style.reverse else colour}"{font} '
                f'textLength="{len(text) * CELL_WIDTH}">{escape(text).replace(" ", "&#160;")}</text>'
            )


def main():
    screen = capture()
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="15">',
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
        *(span for row in range(ROWS) for span in spans(screen, row)),
        "</svg>\n",
    ]
    (ROOT / "docs/review-screen.svg").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()

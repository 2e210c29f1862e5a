"""Draws docs/review-screen.svg from the real review screen: `python -m scripts.screenshot`."""

import shutil
from html import escape
from itertools import count, groupby

from bench.generated import scratch_kiln
from scripts.generate import ROOT
from tests.support.builders import make_repository
from tests.support.command import Command
from tests.support.terminal import OnScreen

COLUMNS, ROWS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 80, 29, 9, 19, 14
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
        shop = make_repository(kiln.root.parent / "bike-shop", "https://example.com/acme/bike-shop")
        for transcript in (kiln.root / "transcripts").glob("*.jsonl"):
            transcript.write_text(transcript.read_text().replace("/home/dev/bike-shop", str(shop)))
        cli("run", kiln.root / "transcripts")
        with OnScreen("proposals", "review", columns=COLUMNS, rows=ROWS) as terminal:
            for position in count(2):
                if "pnpm" in terminal.shows("a accept"):
                    break
                terminal.press("s", then=f" {position}/")
            terminal.shows("would have fired")
            return terminal.screen


def spans(screen, row):
    x, y = MARGIN, MARGIN + row * CELL_HEIGHT
    cells = [screen.buffer[row][column] for column in range(COLUMNS)]
    for style, run in groupby(cells, lambda cell: cell._replace(data="")):
        text = "".join(cell.data for cell in run)
        width, colour = len(text) * CELL_WIDTH, COLOURS.get(style.fg, COLOURS["default"])
        if style.reverse:
            yield f'<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{colour}"/>'
        if words := text.strip():
            font = ' font-weight="bold"' * style.bold + ' font-style="italic"' * style.italics
            yield (
                f'<text x="{x + text.index(words) * CELL_WIDTH}" y="{y + 14}" '
                f'fill="{BACKGROUND if style.reverse else colour}"{font} '
                f'textLength="{len(words) * CELL_WIDTH}">{escape(words).replace(" ", "&#160;")}</text>'
            )
        x += width


def main():
    screen = capture()
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    size = f'width="{width}" height="{height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="15">',
        f'<rect {size} rx="8" fill="{BACKGROUND}"/>',
        *(span for row in range(ROWS) for span in spans(screen, row)),
        "</svg>\n",
    ]
    (ROOT / "docs/review-screen.svg").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()

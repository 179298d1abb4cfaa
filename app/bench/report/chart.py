# SPDX-License-Identifier: BSD-3-Clause
"""Draws the bars of rows, each row scaled to its own longest."""

from html import escape
from typing import Sequence

from figures import Row

COLOURS = {"kernel": "#9aa0a6", "prefetching off": "#9ec1f0", "xdpmd": "#1a66cc"}
WIDTH = 760
LABEL_WIDTH = 230
BAR_WIDTH = 450
BAR_HEIGHT = 13
GAP = 9


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, side: str) -> str:
    return (f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR_HEIGHT - 2}" '
            f'fill="{COLOURS[side]}"/>')


def draw(panels: Sequence[tuple[str, Sequence[Row]]]) -> str:
    parts = [text(WIDTH - 12, 22, "Shorter is faster; each row has its own scale",
                  'text-anchor="end" fill="#5f6368"')]
    for index, side in enumerate(COLOURS):
        parts += [bar(12 + 120 * index, 12, 14, side), text(31 + 120 * index, 22, side)]
    y = 30
    for title, rows in panels:
        parts.append(text(12, y + 22, title, 'font-size="14" font-weight="bold"'))
        y += 34
        for row in rows:
            parts.append(text(LABEL_WIDTH - 10, y + len(row.bars) * BAR_HEIGHT / 2 + 3, row.name,
                              'text-anchor="end"'))
            for side in (side for side in COLOURS if side in row.bars):
                width = BAR_WIDTH * row.bars[side] / max(row.bars.values())
                parts += [bar(LABEL_WIDTH, y, width, side),
                          text(LABEL_WIDTH + width + 5, y + 10, f"{row.bars[side]:.1f} ns",
                               'font-size="11"')]
                y += BAR_HEIGHT
            y += GAP
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
            'font-family="sans-serif" font-size="12" fill="#202124">\n'
            '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n")

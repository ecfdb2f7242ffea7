# SPDX-License-Identifier: GPL-2.0
"""A bar chart, in SVG, of each contender's instructions relative to stock's."""

from results import Record

COLOURS = {"nfsrdma": "#0072b2", "stock": "#999999", "stock-tuned": "#e69f00"}
LEFT, TOP, BAR, GROUP, STOCK_WIDTH = 130, 60, 11, 42, 420


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{content}</text>'


def bar(x: float, y: float, width: float, setup: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.0f}" height="{BAR - 1}" fill="{COLOURS[setup]}"/>'


def draw(workloads: Record) -> str:
    shapes = [text(LEFT, 20, "Instructions for each I/O, relative to stock (shorter is better)")]
    for column, setup in enumerate(COLOURS):
        shapes += [bar(LEFT + 110 * column, 32, BAR, setup),
                   text(LEFT + 110 * column + 16, 41, setup)]
    for row, (name, setups) in enumerate(workloads.items()):
        top = TOP + row * GROUP
        shapes.append(text(LEFT - 8, top + 2 * BAR - 2, name, "end"))
        for place, setup in enumerate(COLOURS):
            share = setups[setup]["instructions_per_io"] / setups["stock"]["instructions_per_io"]
            y = top + place * BAR
            shapes += [bar(LEFT, y, share * STOCK_WIDTH, setup),
                       text(LEFT + share * STOCK_WIDTH + 4, y + BAR - 2, f"{share:.2f}")]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + STOCK_WIDTH + 110}" '
        f'height="{TOP + len(workloads) * GROUP}" font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])

"""Predicted against measured times, as SVG."""

import math
from html import escape

Series = dict[str, list[tuple[float, float]]]

SIDE, MARGIN = 340, 56
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"]
BAND = 1.1


def text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def draw_panel(title: str, series: Series, decades: range) -> list[str]:
    scale = SIDE / (len(decades) - 1)

    def place(us: float) -> float:
        return (math.log10(us) - decades[0]) * scale

    parts = [text(SIDE / 2, -10, f"{title}, us"), text(SIDE / 2, SIDE + 36, "Measured, us")]
    for decade in decades:
        at, label = place(10**decade), f"{10**decade:g}"
        parts += [line(at, 0, at, SIDE, "#ddd"), line(0, SIDE - at, SIDE, SIDE - at, "#ddd")]
        parts += [text(at, SIDE + 16, label), text(-6, SIDE - at + 4, label, "end")]
    gap = math.log10(BAND) * scale
    parts += [line(gap, SIDE, SIDE, gap, "#999"), line(0, SIDE - gap, SIDE - gap, 0, "#999")]
    for index, (name, points) in enumerate(series.items()):
        colour = COLOURS[index % len(COLOURS)]
        dots = "".join(f"M{place(x):.1f} {SIDE - place(y):.1f}h0" for x, y in sorted(points))
        parts.append(
            f'<path d="{dots}" stroke="{colour}" stroke-width="4" stroke-linecap="round"/>'
        )
        parts.append(text(8, 18 + 16 * index, name, "start", f'fill="{colour}"'))
    return parts


def draw_scatter(panels: dict[str, Series]) -> str:
    """Logarithmic panels side by side. The grey lines are 10% either side of the truth."""
    logs = [
        math.log10(us)
        for series in panels.values()
        for points in series.values()
        for point in points
        for us in point
    ]
    decades = range(math.floor(min(logs, default=0)), math.floor(max(logs, default=0)) + 2)
    pitch = SIDE + 1.5 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{pitch * len(panels):.0f}"'
        f' height="{pitch:.0f}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for index, (title, series) in enumerate(panels.items()):
        parts.append(f'<g transform="translate({MARGIN + index * pitch:.0f} {MARGIN / 2:.0f})">')
        parts += [*draw_panel(title, series, decades), "</g>"]
    return "\n".join([*parts, "</svg>\n"])

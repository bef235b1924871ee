"""Shares against a count, as SVG."""

from scatter import COLOURS, MARGIN, line, text

WIDTH, HEIGHT, TICKS = 480, 260, 5


def draw_curves(x_title: str, y_title: str, curves: dict[str, list[float]]) -> str:
    """Each curve has a share, from 0 to 1, for each count from 1."""
    count = max(map(len, curves.values()))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH + 1.5 * MARGIN:.0f}"'
        f' height="{HEIGHT + 1.5 * MARGIN:.0f}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<g transform="translate({MARGIN} {MARGIN / 2:.0f})">',
        text(WIDTH / 2, -10, y_title),
        text(WIDTH / 2, HEIGHT + 36, x_title),
    ]
    for share in (tick / TICKS for tick in range(TICKS + 1)):
        x, y = WIDTH * share, HEIGHT * (1 - share)
        parts += [line(x, 0, x, HEIGHT, "#ddd"), line(0, y, WIDTH, y, "#ddd")]
        parts += [
            text(x, HEIGHT + 16, f"{count * share:g}"),
            text(-6, y + 4, f"{share:.0%}", "end"),
        ]
    for index, (name, shares) in enumerate(curves.items()):
        colour = COLOURS[index % len(COLOURS)]
        points = (
            f"{WIDTH * n / count:.1f} {HEIGHT * (1 - y):.1f}" for n, y in enumerate(shares, 1)
        )
        parts.append(
            f'<path d="M{"L".join(points)}" stroke="{colour}" stroke-width="2" fill="none"/>'
        )
        parts.append(text(WIDTH - 8, HEIGHT - 10 - 16 * index, name, "end", f'fill="{colour}"'))
    return "\n".join([*parts, "</g>", "</svg>\n"])

"""Draws lines as SVG."""

import math
from collections import namedtuple

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 380, 76, 560, 44, 328
COLOURS = "#2a7ab0", "#c77c1a", "#b0392a", "#4a8a4a"

# `place` gives a value's share of the way along.
Axis = namedtuple("Axis", "ticks place")


def linear(values):
    step = next(step for power in range(9) for step in (10 ** power, 2 * 10 ** power, 5 * 10 ** power)
                if max(values) <= 8 * step)
    end = math.ceil(max(values) / step) * step
    return Axis(range(0, end + 1, step), lambda value: value / end)


def logarithmic(values):
    low = math.floor(math.log10(min(values)))
    high = max(math.ceil(math.log10(max(values))), low + 1)
    return Axis([10 ** power for power in range(low, high + 1)], lambda value: (math.log10(value) - low) / (high - low))


def text(x, y, words, anchor="middle", colour="#333"):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def rule(x1, y1, x2, y2):
    return f'<line x1="{x1:.0f}" y1="{y1:.0f}" x2="{x2:.0f}" y2="{y2:.0f}" stroke="#ddd"/>'


def plot(title, x_label, lines, x_scale, y_scale):
    """`lines` has a list of (x, y) for each name. Each scale is `linear` or `logarithmic`."""
    xs, ys = zip(*(point for points in lines.values() for point in points))
    across, up = x_scale(xs), y_scale(ys)

    def x_of(value):
        return LEFT + (RIGHT - LEFT) * across.place(value)

    def y_of(value):
        return BOTTOM - (BOTTOM - TOP) * up.place(value)

    parts = [text(WIDTH / 2, 24, title), text((LEFT + RIGHT) / 2, HEIGHT - 12, x_label)]
    for tick in across.ticks:
        parts += [rule(x_of(tick), TOP, x_of(tick), BOTTOM), text(x_of(tick), BOTTOM + 18, f"{tick:,}")]
    for tick in up.ticks:
        parts += [rule(LEFT, y_of(tick), RIGHT, y_of(tick)), text(LEFT - 6, y_of(tick) + 4, f"{tick:,}", "end")]
    for place, (colour, (name, points)) in enumerate(zip(COLOURS, lines.items()), 1):
        path = " ".join(f"{x_of(x):.0f},{y_of(y):.0f}" for x, y in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x_of(x):.0f}" cy="{y_of(y):.0f}" r="3" fill="{colour}"/>' for x, y in points]
        parts.append(text(RIGHT + 12, TOP + 18 * place, name, "start", colour))
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
                      'font-family="sans-serif" font-size="13">',
                      '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])

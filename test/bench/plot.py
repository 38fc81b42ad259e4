"""Draws latency against load as SVG."""

import math

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 680, 380, 64, 610, 44, 328
SERIES = {"p50": ("p50_ms", "#2a7ab0"), "p99": ("p99_ms", "#c77c1a"), "p99.9": ("p999_ms", "#b0392a")}


def text(x, y, words, anchor="middle", colour="#333"):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def rule(x1, y1, x2, y2):
    return f'<line x1="{x1:.0f}" y1="{y1:.0f}" x2="{x2:.0f}" y2="{y2:.0f}" stroke="#ddd"/>'


def latency_plot(reports):
    """Each report of `kindred bench` is one point of each line. Latency is on a logarithmic scale."""
    rates = [report["requests_per_second"] for report in reports]
    times = [report["all"][field] for report in reports for field, _ in SERIES.values()]
    lowest, highest = math.floor(math.log10(min(times))), math.ceil(math.log10(max(times)))
    step = 5000 if max(rates) > 12000 else 1000
    widest = math.ceil(max(rates) / step) * step

    def x_of(rate):
        return LEFT + (RIGHT - LEFT) * rate / widest

    def y_of(milliseconds):
        return BOTTOM - (BOTTOM - TOP) * (math.log10(milliseconds) - lowest) / (highest - lowest)

    parts = [text(WIDTH / 2, 24, "Latency against load: three nodes, 1 KiB values, sync = interval"),
             text((LEFT + RIGHT) / 2, HEIGHT - 12, "requests a second")]
    for rate in range(0, widest + 1, step):
        parts += [rule(x_of(rate), TOP, x_of(rate), BOTTOM), text(x_of(rate), BOTTOM + 18, f"{rate:,}")]
    for power in range(lowest, highest + 1):
        y = y_of(10 ** power)
        parts += [rule(LEFT, y, RIGHT, y), text(LEFT - 6, y + 4, f"{10 ** power:g} ms", "end")]
    for place, (name, (field, colour)) in enumerate(reversed(SERIES.items()), 1):
        points = [(x_of(rate), y_of(report["all"][field])) for rate, report in zip(rates, reports)]
        path = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3" fill="{colour}"/>' for x, y in points]
        parts.append(text(RIGHT + 12, TOP + 18 * place, name, "start", colour))
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
                      'font-family="sans-serif" font-size="13">',
                      '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])

"""BLEU against decoding time: python -m tools.speed_plot < output of tools.travatar > plot.svg"""

import json
import math
import sys
from collections.abc import Iterator

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 400, 300, 44, 30, 44
SERIES = {"tree2str": ("beam ", "#1d5fa8"), "travatar": ("pop ", "#b8430b")}


def text(x: float, y: float, words: object, colour: str = "#1f2933", size: int = 12) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" font-size="{size}">{words}</text>'


def panel(row: dict) -> Iterator[str]:
    runs = {
        name: {key[len(prefix) :]: run for key, run in row[name].items() if key.startswith(prefix)}
        for name, (prefix, _) in SERIES.items()
    }
    scores = [run["BLEU"] for series in runs.values() for run in series.values()]
    low, high = math.floor(min(scores)), math.ceil(max(scores) + 0.3)

    def at(seconds: float, bleu: float) -> tuple[float, float]:
        x = LEFT + (WIDTH - LEFT - 10) * math.log(seconds) / math.log(300)
        return round(x), round(TOP + (HEIGHT - TOP - BOTTOM) * (high - bleu) / (high - low))

    yield text(WIDTH / 2, 18, f"{row['pair']}: test BLEU", size=14)
    yield text(WIDTH / 2, HEIGHT - 8, "CPU seconds for the test set, loading included")
    for bleu in range(low, high + 1, (high - low) // 8 + 1):
        x, y = at(1, bleu)
        yield f'<path d="M{x} {y}H{WIDTH - 10}" stroke="#e4e9ee"/>{text(x - 16, y + 4, bleu)}'
    for seconds in (1, 3, 10, 30, 100):
        yield text(at(seconds, low)[0], HEIGHT - BOTTOM + 16, seconds)
    for rank, (name, series) in enumerate(runs.items()):
        label, colour = SERIES[name]
        points = [at(run["cpu"], run["BLEU"]) for run in series.values()]
        line = " ".join(f"{x},{y}" for x, y in points)
        yield f'<polyline points="{line}" fill="none" stroke="{colour}"/>'
        for setting, (x, y) in zip(series, points, strict=True):
            yield f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>'
            yield text(x - 9, y - 5, setting, colour, 9)
        yield text(WIDTH - 70, HEIGHT - BOTTOM - 26 + 16 * rank, f"{name}, by {label}", colour)


if __name__ == "__main__":
    rows = list(map(json.loads, sys.stdin))
    size = f'width="{WIDTH * len(rows)}" height="{HEIGHT}"'
    style = 'font-family="sans-serif" text-anchor="middle"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>')
    print(f'<rect {size} fill="#fff"/>')
    for number, row in enumerate(rows):
        print(f'<g transform="translate({WIDTH * number})">', *panel(row), "</g>", sep="\n")
    print("</svg>")

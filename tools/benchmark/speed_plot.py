"""A plot of BLEU against decoding time, with a panel for each pair."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 400, 300, 44, 30, 44
SERIES = {"tree2str": ("beam", "#1d5fa8"), "Travatar": ("pop limit", "#b8430b")}


class Point(NamedTuple):
    decoder: str  # a key of SERIES
    breadth: int  # its beam or pop limit
    bleu: float
    seconds: float


def text(x: float, y: float, words: object, colour: str = "#1f2933", size: int = 12) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" font-size="{size}">{words}</text>'


def panel(pair: str, measured: Sequence[Point]) -> Iterator[str]:
    scores = [point.bleu for point in measured]
    low, high = math.floor(min(scores)), math.ceil(max(scores) + 0.3)

    def at(seconds: float, bleu: float) -> tuple[float, float]:
        x = LEFT + (WIDTH - LEFT - 10) * math.log(seconds) / math.log(300)
        return round(x), round(TOP + (HEIGHT - TOP - BOTTOM) * (high - bleu) / (high - low))

    yield text(WIDTH / 2, 18, f"{pair}: test BLEU", size=14)
    yield text(WIDTH / 2, HEIGHT - 8, "CPU seconds for the test set, loading included")
    for bleu in range(low, high + 1, (high - low) // 8 + 1):
        x, y = at(1, bleu)
        yield f'<path d="M{x} {y}H{WIDTH - 10}" stroke="#e4e9ee"/>{text(x - 16, y + 4, bleu)}'
    for seconds in (1, 3, 10, 30, 100):
        yield text(at(seconds, low)[0], HEIGHT - BOTTOM + 16, seconds)
    for rank, (name, (label, colour)) in enumerate(SERIES.items()):
        series = [point for point in measured if point.decoder == name]
        places = [at(point.seconds, point.bleu) for point in series]
        line = " ".join(f"{x},{y}" for x, y in places)
        yield f'<polyline points="{line}" fill="none" stroke="{colour}"/>'
        for point, (x, y) in zip(series, places, strict=True):
            yield f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>'
            yield text(x - 9, y - 5, point.breadth, colour, 9)
        yield text(WIDTH - 80, HEIGHT - BOTTOM - 26 + 16 * rank, f"{name}, by {label}", colour)


def plot(pairs: Mapping[str, Sequence[Point]]) -> str:
    size = f'width="{WIDTH * len(pairs)}" height="{HEIGHT}"'
    style = 'font-family="sans-serif" text-anchor="middle"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>',
        f'<rect {size} fill="#fff"/>',
    ]
    for number, (pair, measured) in enumerate(pairs.items()):
        lines += [f'<g transform="translate({WIDTH * number})">', *panel(pair, measured), "</g>"]
    return "\n".join([*lines, "</svg>"])

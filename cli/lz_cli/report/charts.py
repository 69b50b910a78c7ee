"""Places lines and ticks on a chart, for the page's template to draw."""

import math
from collections.abc import Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 420, 170  # of the area within the axes
TICKS = 5

Point = tuple[float, float]


class Line(NamedTuple):
    run: int  # which gives its colour
    points: list[Point]
    is_dashed: bool = False
    errors: Sequence[float] = ()


class Chart(NamedTuple):
    title: str
    x_name: str
    lines: list[Line]  # in pixels
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


class _Axis:
    def __init__(self, values: Sequence[float], pixels: int) -> None:
        low, high = min([0, *values]), max([0, *values])
        rough = (high - low or 1) / TICKS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
        first = math.floor(low / step)
        last = max(first + 1, math.ceil(high / step))
        self.scale, self._low = pixels / ((last - first) * step), first * step
        self.ticks = [(self.place(at * step), _short(at * step)) for at in range(first, last + 1)]

    def place(self, value: float) -> float:
        return round((value - self._low) * self.scale, 1)


def chart(title: str, x_name: str, lines: list[Line]) -> Chart:
    lines = [line for line in lines if line.points]
    x = _Axis([x for line in lines for x, _ in line.points], WIDTH)
    y = _Axis([y for line in lines for _, y in line.points], HEIGHT)
    placed = [
        line._replace(
            points=[(x.place(across), HEIGHT - y.place(up)) for across, up in line.points],
            errors=[round(error * y.scale, 1) for error in line.errors],
        )
        for line in lines
    ]
    return Chart(title, x_name, placed, x.ticks, [(HEIGHT - at, text) for at, text in y.ticks])


def _short(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if suffix == 'k' else size):g}{suffix}"
    return f"{value:g}"

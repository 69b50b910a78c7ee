"""Leela Zero's extensions to GTP: the arguments of `lz-analyze`, its lines, and `heatmap`."""

from typing import NamedTuple

import numpy as np

from lz_workloads.go.board import EMPTY, Board
from lz_workloads.gtp.vertices import COLOURS, from_vertex, to_vertex
from lz_workloads.jit import Array
from lz_workloads.search.one_tree import Candidate


class Request(NamedTuple):
    colour: int
    seconds: float  # between lines; 0 is no lines
    fewest_moves: int
    is_allowed: Array


def parse_request(words: tuple[str, ...], board: Board) -> Request:
    """`avoid` and `allow` hold for the first move alone, whatever depth they name."""
    size, colour, centiseconds, fewest = board.width, board.mover, 0, 0
    lists: dict[tuple[str, int], list[int]] = {}
    rest = [word.lower() for word in words]
    while rest:
        word = rest.pop(0)
        if word in COLOURS:
            colour = COLOURS[word]
        elif word == "minmoves":
            fewest = int(rest.pop(0))
        elif word in ("avoid", "allow"):
            whose, vertices, _ = COLOURS[rest.pop(0)], rest.pop(0), int(rest.pop(0))
            lists.setdefault((word, whose), []).extend(_moves(vertices, size))
        else:
            centiseconds = int(rest.pop(0) if word == "interval" else word)
    is_allowed = np.full(size * size + 1, ("allow", colour) not in lists)
    is_allowed[lists.get(("allow", colour), [])] = True
    is_allowed[lists.get(("avoid", colour), [])] = False
    return Request(colour, max(0, centiseconds) / 100, fewest, is_allowed)


def info_line(candidates: list[Candidate], size: int) -> str:
    def rate(value: float) -> int:
        return round(5000 * (1 + min(1, max(-1, value))))

    return " ".join(
        f"info move {to_vertex(each.line[0], size)} visits {each.visits} winrate "
        f"{rate(each.value)} prior {round(10_000 * each.prior)} lcb {rate(each.lower_bound)} "
        f"order {order} pv {' '.join(to_vertex(move, size) for move in each.line)}"
        for order, each in enumerate(candidates)
    )


def order_of_points(symmetry: int, size: int) -> Array:
    """The points as the network reads them, under Leela Zero's numbers for the symmetries."""
    y, x = np.divmod(np.arange(size * size), size)
    x, y = (y, x) if symmetry & 4 else (x, y)
    x, y = size - 1 - x if symmetry & 2 else x, size - 1 - y if symmetry & 1 else y
    order: Array = y * size + x
    return order


def heatmap(policy: Array, win_rate: float, board: Board) -> str:
    thousandths = (1000 * policy).astype(int)
    shown = thousandths[:-1] * (board.stones[: board.points] == EMPTY)
    rows = ("".join(f"{each:3d} " for each in row) for row in shown.reshape(board.width, -1)[::-1])
    return "\n".join([*rows, f"pass: {thousandths[-1]}", f"winrate: {win_rate:f}"])


def _moves(vertices: str, size: int) -> list[int]:
    """Such as q16,a1:c3,pass, where a colon joins the corners of a rectangle."""
    grid, moves = np.arange(size * size).reshape(size, size), list[int]()
    for each in vertices.split(","):
        if ":" in each:
            rows, columns = zip(
                *(divmod(from_vertex(v, size), size) for v in each.split(":")), strict=True
            )
            moves += (
                grid[min(rows) : max(rows) + 1, min(columns) : max(columns) + 1].ravel().tolist()
            )
        elif each != "resign":
            moves.append(from_vertex(each, size))
    return moves

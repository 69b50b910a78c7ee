"""Moves as GTP writes them."""

from sgfmill.common import format_vertex, move_from_vertex

from lz_workloads.go.board import BLACK, WHITE

COLOURS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}


def to_vertex(move: int, size: int) -> str:
    return str(format_vertex(None if move == size * size else divmod(move, size)))


def from_vertex(vertex: str, size: int) -> int:
    """Raises ValueError for what is not on the board."""
    point = move_from_vertex(vertex, size)
    return size * size if point is None else int(point[0] * size + point[1])

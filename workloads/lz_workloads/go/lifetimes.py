"""A game as its stones, each with the turn at which it left the board.

That gives any position with its history in one pass, and with no rules.
"""

from lz_workloads.go.board import EMPTY, MAX_TURNS, Board
from lz_workloads.go.geometry import neighbours
from lz_workloads.go.planes import HISTORY
from lz_workloads.jit import Array, compiled

NEVER = 2 * MAX_TURNS
NO_STONE = -1


@compiled
def note_move(board: Board, move: int, stone: int, stone_at: Array, gone_at: Array) -> None:
    """Just after it was played. `gone_at` is by stone, and `stone_at` by point."""
    if move == board.points:
        return
    stone_at[move], has_captured = stone, board.stones[move] == EMPTY
    for beside in neighbours(board.width, move):
        has_captured |= board.stones[beside] == EMPTY and stone_at[beside] != NO_STONE
    if has_captured:
        for point in range(board.points):
            if stone_at[point] != NO_STONE and board.stones[point] == EMPTY:
                gone_at[stone_at[point]], stone_at[point] = board.turn, NO_STONE


@compiled
def history_bits(turn: int, played_at: int, gone_at: int) -> int:
    """Bit k says that the stone was there k moves before `turn`. A setup is played at turn -1."""
    return _low_bits(turn - played_at) & ~_low_bits(turn - gone_at + 1)


@compiled
def _low_bits(count: int) -> int:
    return (1 << min(max(count, 0), HISTORY)) - 1

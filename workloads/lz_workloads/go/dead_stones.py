"""Which stones are dead, where players have stopped without capturing them."""

import numpy as np

from lz_workloads.go.board import (
    EMPTY,
    MAX_TURNS,
    Board,
    copy_board,
    new_board,
    opponent,
    play,
    random_move,
)
from lz_workloads.go.life import find_settled
from lz_workloads.go.scoring import NOBODY, owners
from lz_workloads.jit import Array, compiled

PLAYOUTS = 400
DEAD_SHARE = 0.7  # random play gives each side of a seki about half


def dead_stones(board: Board) -> Array:
    """A flag for each point: the other side ends with it in most random games from here."""
    losses = _losses_in_playouts(board, new_board(board.width))
    settled = np.empty(board.points, np.int8)
    find_settled(board, settled)
    stones, chains = board.stones[: board.points], board.chain[: board.points]
    is_stone = stones != EMPTY
    sums = np.bincount(chains[is_stone], losses[is_stone], board.points)
    sizes = np.bincount(chains[is_stone], minlength=board.points)
    is_dead = np.zeros(board.points, bool)
    is_dead[is_stone] = (sums > DEAD_SHARE * PLAYOUTS * sizes)[chains[is_stone]]
    return np.where(settled == NOBODY, is_dead, is_stone & (settled != stones))


@compiled
def _losses_in_playouts(board: Board, scratch: Board) -> Array:
    losses = np.zeros(board.points, np.int64)
    for playout in range(PLAYOUTS):
        copy_board(board, scratch)
        scratch.mover, scratch.passes, scratch.turn = playout % 2, 0, 0
        while scratch.passes < 2 and scratch.turn < MAX_TURNS:
            play(scratch, random_move(scratch))
        for point, owner in enumerate(owners(scratch)):
            losses[point] += owner == opponent(board.stones[point])
    return losses

"""A network's best moves against an opponent, on one board or on many at once."""

from collections.abc import Sequence

import numpy as np

from lz_api.spec import Precision
from lz_workloads.go.board import Board, copy_board
from lz_workloads.go.life import clearing_move
from lz_workloads.jit import Array, Structs, compiled
from lz_workloads.network.choice import best_evaluators, random_samples
from lz_workloads.network.evaluator import Evaluator
from lz_workloads.network.weights import Weights
from lz_workloads.search.forest import (
    Forest,
    advance,
    begin,
    evaluate_leaves,
    lead_on_the_board,
    new_forest,
    tree_at,
)
from lz_workloads.search.puct import most_trusted
from lz_workloads.search.tree import PUCT_AT_THE_ROOT, Search

# A policy that was learnt from short searches is too sure of itself for a long one.
PRIOR_TEMPERATURE = 1.6


class Searcher:
    def __init__(self, evaluator: Evaluator, size: int, visits: int, boards: int) -> None:
        self._evaluator, self._simulations = evaluator, visits - 1
        self._forest = new_forest(
            boards, size, self._simulations, PRIOR_TEMPERATURE, corrects_bias=True
        )

    @classmethod
    def of(cls, weights: Weights, visits: int, precision: Precision, boards: int) -> "Searcher":
        samples = random_samples(weights.size)
        _, (evaluator,) = best_evaluators(weights, samples, precision, batch_size=boards)
        return cls(evaluator, weights.size, visits, boards)

    def best_moves(self, boards: Sequence[Board], komi: float) -> list[int]:
        """Each board has to be short of `MAX_TURNS`."""
        forest = self._forest
        for row, board in enumerate(boards):
            begin_on(board, forest.searches, row, komi, self._simulations)
        while _advance_all(forest, len(boards)):
            evaluate_leaves(forest, self._evaluator)
        return [int(move) for move in chosen_moves(forest, len(boards))]


@compiled
def begin_on(
    board: Board, searches: Structs[Search], row: int, komi: float, simulations: int
) -> None:
    search = searches[row]
    search.komi = komi
    copy_board(board, search.root)
    begin(search, simulations, PUCT_AT_THE_ROOT)
    # A pass lets the opponent end the game, so it has to win the board as it stands.
    search.may_pass = search.may_pass and lead_on_the_board(search, board) > 0


@compiled
def _advance_all(forest: Forest, rows: int) -> bool:
    any_waits = False
    for row in range(rows):
        any_waits |= advance(forest, row)
    return any_waits


@compiled
def chosen_moves(forest: Forest, rows: int) -> Array:
    moves = np.empty(rows, np.int64)
    for row in range(rows):
        tree = tree_at(forest, row)
        moves[row] = tree.edges[most_trusted(tree)].move
        if moves[row] == tree.search.root.points:
            # A referee counts dead stones as alive, so they are captured before passing.
            moves[row] = clearing_move(tree.search.root, tree.search.settled)
    return moves

"""One deep search, whose leaves reach the network in batches, and whose tree outlives a move.

A descent that awaits the network counts as a loss along its path, so the next ones go elsewhere.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lz_workloads.go.board import Board
from lz_workloads.jit import Array, Int, Struct, Structs, allocate, borrowing, compiled, layout
from lz_workloads.network.evaluator import Evaluator
from lz_workloads.search import pruning, puct
from lz_workloads.search.forest import (
    Forest,
    evaluate_leaves,
    new_forest,
    simulate,
    take_answer,
    tree_at,
)
from lz_workloads.search.searcher import PRIOR_TEMPERATURE, begin_on, chosen_moves
from lz_workloads.search.tree import NO_NODE, ROOT, Edge, Node, Tree, mean_value, visits_of

SPARE_NODES = 2  # their room takes the root's edges, when those are listed anew
DESCENTS_PER_ROW = 4  # in a step, as many are answered by the cache or by the rules
LONGEST_LINE = 30


class Leaf(Struct):
    node: Int
    key: Int
    symmetry: Int


class Candidate(NamedTuple):
    visits: int
    value: float  # for the mover, from -1 to 1
    lower_bound: float
    prior: float
    line: list[int]  # the move, and what would follow


class Standing(NamedTuple):
    value: float  # of the best move
    most_visits: int
    next_most_visits: int
    has_a_choice: bool
    is_disputed: bool  # the move with the most visits is not the most trusted


class OneTree:
    def __init__(self, evaluator: Evaluator, size: int, batch_size: int, memory: int) -> None:
        """`memory` is in bytes."""
        moves = size * size + 1
        node_bytes = layout(Node).itemsize + moves * (layout(Edge).itemsize + 4)
        self._most_nodes = max(1, memory // node_bytes)
        nodes = self._most_nodes + SPARE_NODES
        self._forest = new_forest(1, size, nodes, PRIOR_TEMPERATURE, True, rows=batch_size)
        self._evaluator, self._leaves = evaluator, allocate(Leaf, batch_size)
        self._search = self._forest.searches[0]

    @property
    def visits(self) -> int:
        return int(self._forest.nodes[0][ROOT].visits) if self._search.node_count else 0

    @property
    def is_full(self) -> bool:
        return bool(self._search.node_count >= self._most_nodes)

    def look_at(
        self, board: Board, komi: float, since: Sequence[int] | None, is_allowed: Array
    ) -> None:
        """`since` are the moves from the last position that it looked at, if they lead here."""
        search = self._search
        if since is None:
            search.node_count = search.edge_count = 0
        else:
            pruning.keep_what_follows(self._forest, np.array(since, np.int64))
        kept = search.node_count, search.edge_count
        begin_on(board, self._forest.searches, 0, komi, 0)
        search.node_count, search.edge_count = kept
        if not self.visits:
            self.step(1)
        pruning.list_the_roots_moves(self._forest, is_allowed)

    def step(self, most_visits: int) -> None:
        """One batch."""
        room = self._most_nodes - self._search.node_count
        descents = min(most_visits, room, DESCENTS_PER_ROW * len(self._leaves))
        if count := _gather(self._forest, self._leaves, descents):
            evaluate_leaves(self._forest, self._evaluator)
            _absorb(self._forest, self._leaves, count)

    def best_move(self) -> int:
        return int(chosen_moves(self._forest, 1)[0])

    def standing(self) -> Standing:
        return Standing(*_standing(self._forest))

    def candidates(self, fewest: int = 0) -> list[Candidate]:
        """The best first: all that have a visit, and more by their priors to make `fewest`."""
        options = range(self._forest.nodes[0][ROOT].edge_count)
        found = [Candidate(*_candidate(self._forest, option)) for option in options]
        best = self.best_move()
        found.sort(key=lambda each: (each.line[0] == best, each.visits, each.prior), reverse=True)
        return [each for at, each in enumerate(found) if each.visits or at < fewest]


@borrowing
def _gather(forest: Forest, leaves: Structs[Leaf], descents: int) -> int:
    tree, count = tree_at(forest, 0), 0
    for _ in range(descents):
        if simulate(tree, forest.cache, forest.planes[count]):
            leaf, index = leaves[count], tree.search.leaf_node
            if tree.nodes[index].pending:
                break  # it is in the batch already, so there is nothing better to ask
            leaf.node, leaf.key = index, tree.search.leaf_key
            leaf.symmetry = tree.nodes[index].symmetry
            _add_pending(tree, index, 1)
            count += 1
            if count == len(leaves):
                break
    return count


@borrowing
def _absorb(forest: Forest, leaves: Structs[Leaf], count: int) -> None:
    tree = tree_at(forest, 0)
    for row in range(count):
        leaf = leaves[row]
        _add_pending(tree, leaf.node, -1)
        tree.search.leaf_node, tree.search.leaf_key = leaf.node, leaf.key
        tree.nodes[leaf.node].symmetry = leaf.symmetry
        take_answer(tree, forest.cache, forest.logits[row], forest.values[row])


@borrowing
def _add_pending(tree: Tree, index: int, change: int) -> None:
    while index != NO_NODE:
        tree.nodes[index].pending += change
        index = tree.nodes[index].parent


@compiled
def _standing(forest: Forest) -> tuple[float, int, int, bool, bool]:
    tree = tree_at(forest, 0)
    root, first, best = tree.nodes[ROOT], puct.most_visited(tree), puct.most_trusted(tree)
    second = 0
    for option in range(root.edge_count):
        if option != first:
            second = max(second, visits_of(tree.nodes, tree.edges[option]))
    child = tree.edges[best].child
    value = mean_value(root) if child == NO_NODE else -mean_value(tree.nodes[child])
    most = visits_of(tree.nodes, tree.edges[first])
    return value, most, second, root.edge_count > 1, best != first


@compiled
def _candidate(forest: Forest, option: int) -> tuple[int, float, float, float, list[int]]:
    tree = tree_at(forest, 0)
    edge = tree.edges[option]
    line, index = [int(edge.move)], edge.child
    if index == NO_NODE:
        return 0, mean_value(tree.nodes[ROOT]), -1.0, edge.prior, line
    child = tree.nodes[index]
    while index != NO_NODE and len(line) < LONGEST_LINE:
        node, most, move = tree.nodes[index], 0, 0
        index = NO_NODE
        for reply in tree.edges[node.first_edge : node.first_edge + node.edge_count]:
            if visits_of(tree.nodes, reply) > most:
                most, move, index = visits_of(tree.nodes, reply), reply.move, reply.child
        if most:
            line.append(int(move))
    return child.visits, -mean_value(child), puct.lower_bound(child), edge.prior, line

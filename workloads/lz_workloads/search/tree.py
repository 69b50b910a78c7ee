"""A search tree, and how it grows.

Notation follows AlphaGo Zero: P is an edge's prior, N a node's visits and Q its mean value. A
node's values are for the player who moves at that node, so its parent negates them.

Most nodes are visited only once. So a node just keeps the network's answer, and gets its edges when
search first passes through it.
"""

from typing import Annotated, NamedTuple

import numpy as np

from lz_workloads.go.board import BLACK, EMPTY, WHITE, Board, is_worth_playing
from lz_workloads.go.geometry import MAX_POINTS, image, neighbours
from lz_workloads.go.scoring import NOBODY
from lz_workloads.jit import (
    Array,
    Flag,
    Float,
    Float32,
    Int,
    Int32,
    Struct,
    Structs,
    borrowing,
    single,
)

ROOT = 0
NO_NODE = NO_PATTERN = -1
PUCT_AT_THE_ROOT = 0  # in place of a number of moves for Gumbel search to compare

LOWEST_LOGIT = single(-30)
NO_LOGIT, ZERO = single(-np.inf), single(0)


class Edge(Struct):
    move: Annotated[int, np.uint16]
    child: Int32  # NO_NODE until it is visited
    prior: Float32


class Node(Struct):
    parent: Int32
    first_edge: Int32
    edge_count: Int32  # 0 until it is expanded
    symmetry: Int32  # under which the network saw it
    visits: Int32
    pending: Int32  # descents through it that await the network; each counts as a loss meanwhile
    own_value: Float32  # the network's, or the result
    total_value: Float32
    pattern: Int32  # this and the rest are for `bias`
    correction: Float32  # to its own value, in its total
    error: Float32  # its part in the pattern's
    weight: Float32  # likewise


class Pattern(Struct):
    error: Float  # a weighted sum over its nodes
    weight: Float


class Search(Struct):
    root: Board
    komi: Float
    prior_temperature: Float32
    margin_share: Float  # of a result's worth, as the network's values have it
    noise_weight: Float  # in the root's priors
    noise_concentration: Float
    simulations: Int
    considered: Int  # root moves that Gumbel search compares, or PUCT_AT_THE_ROOT
    may_pass: Flag  # at the root, while there are other moves
    open_points: Int  # at the root
    settled: Annotated[Array, np.int8, MAX_POINTS]  # at the root
    noise: Annotated[Array, np.float32, MAX_POINTS + 1]  # by root edge: g + logit, or PUCT's noise
    node_count: Int
    edge_count: Int
    leaf_node: Int
    leaf_key: Int
    awaits_network: Flag
    evaluations: Int  # over all searches in this tree's place
    cache_hits: Int  # likewise


class Tree(NamedTuple):
    search: Search
    leaf: Board  # where a descent has come to; all trees share it, so it stays in the CPU's cache
    nodes: Structs[Node]  # [simulations + 1]
    edges: Structs[Edge]  # [(simulations + 1) * (points + 1)]; a node's edges lie together
    logits: Array  # [node, move under the node's symmetry]
    patterns: Structs[Pattern]  # none, where values are not corrected


@borrowing
def add_node(tree: Tree, parent: int) -> int:
    index = tree.search.node_count
    tree.search.node_count += 1
    node = tree.nodes[index]
    node.parent, node.edge_count, node.visits, node.total_value = parent, 0, 0, 0.0
    node.pending = 0
    node.pattern, node.correction, node.error, node.weight = NO_PATTERN, 0.0, 0.0, 0.0
    return index


@borrowing
def expand(tree: Tree, index: int) -> None:
    """Gives the node at `tree.leaf` an edge for each move worth trying, with its prior."""
    search, board, edges, node = tree.search, tree.leaf, tree.edges, tree.nodes[index]
    first = end = search.edge_count
    # Stones lie too randomly for the CPU to guess a branch, so empty points are listed without one.
    for point in range(board.points):
        edges[end].move = point
        end += (board.stones[point] == EMPTY) & (search.settled[point] == NOBODY)
    open_points, end = edges[first:end], first
    for edge in open_points:
        edges[end].move = edge.move
        end += is_worth_playing(board, edge.move)
    if end == first or (search.may_pass if index == ROOT else pass_is_timely(search, board)):
        edges[end].move = board.points
        end += 1
    node.first_edge, node.edge_count, search.edge_count = first, end - first, end

    highest, total = NO_LOGIT, ZERO
    for edge in edges[first:end]:
        edge.child = NO_NODE
        edge.prior = tree.logits[index, image(board.width, node.symmetry, edge.move)]
        highest = max(highest, edge.prior)
    for edge in edges[first:end]:
        edge.prior = np.exp(max((edge.prior - highest) / search.prior_temperature, LOWEST_LOGIT))
        total += edge.prior
    for edge in edges[first:end]:
        edge.prior /= total


@borrowing
def pass_is_timely(search: Search, board: Board) -> bool:
    """A young network that may pass while the borders are open learns little from its games."""
    is_late = board.turn >= board.points // 2
    return board.passes > 0 or (is_late and _borders_are_closed(search, board))


@borrowing
def _borders_are_closed(search: Search, board: Board) -> bool:
    """But for a line's length of empty points between the colours, which leaves room for sekis."""
    gaps = 0
    for point in range(board.points):
        touches_black = touches_white = False
        for beside in neighbours(board.width, point):
            touches_black |= board.stones[beside] == BLACK
            touches_white |= board.stones[beside] == WHITE
        is_open = (board.stones[point] == EMPTY) & (search.settled[point] == NOBODY)
        gaps += is_open & touches_black & touches_white
    return gaps <= board.width


@borrowing
def back_up(tree: Tree, index: int, value: float) -> None:
    tree.nodes[index].own_value = value
    while index != NO_NODE:
        node = tree.nodes[index]
        node.visits += 1
        node.total_value += value
        index, value = node.parent, -value


@borrowing
def visits_of(nodes: Structs[Node], edge: Edge) -> int:
    return 0 if edge.child == NO_NODE else nodes[edge.child].visits


@borrowing
def mean_value(node: Node) -> float:
    return node.total_value / node.visits

"""Runs many searches in step, so that their leaves reach the network as one batch.

Each tree owns one row of the batch. `advance` takes that row's answer, and searches on until the
tree needs the network again or has spent its simulations.
"""

from typing import NamedTuple

import numpy as np

from lz_workloads.go.board import BLACK, MAX_TURNS, Board, copy_board, play
from lz_workloads.go.geometry import SYMMETRIES
from lz_workloads.go.life import find_settled
from lz_workloads.go.planes import empty_planes, write_planes
from lz_workloads.go.scoring import NOBODY, black_lead, owners
from lz_workloads.jit import Array, Structs, allocate, allocate_rows, borrowing, compiled, inlined
from lz_workloads.network.evaluator import NOT_FINITE, Evaluator
from lz_workloads.search import bias, gumbel, puct
from lz_workloads.search.cache import Cache, key_of, new_cache
from lz_workloads.search.tree import (
    NO_NODE,
    ROOT,
    Edge,
    Node,
    Pattern,
    Search,
    Tree,
    add_node,
    back_up,
    expand,
    pass_is_timely,
)
from lz_workloads.search.utility import utility

# A larger cache adds few hits, and pushes the network's weights out of the CPU's own.
CACHED_SEARCHES = 8  # for each tree
FEWEST_SLOTS, MOST_CACHE_BYTES = 4096, 8 * 2**20
PATTERNS_PER_NODE = 8  # so that few share a slot
MOST_PATTERNS = 2**18


class Forest(NamedTuple):
    searches: Structs[Search]  # [tree]
    leaf: Structs[Board]  # just one
    nodes: Structs[Structs[Node]]  # [tree, node]
    edges: Structs[Structs[Edge]]  # [tree, edge]
    node_logits: Array  # [tree, node, move]
    patterns: Structs[Structs[Pattern]]  # [tree, slot]
    planes: Array  # [tree, point, plane]: questions for the network
    logits: Array  # [tree, move]: its answers
    values: Array  # [tree]
    cache: Cache


def new_forest(
    trees: int,
    size: int,
    simulations: int,
    prior_temperature: float,
    corrects_bias: bool = False,
    rows: int = 0,
) -> Forest:
    """The batch has a row for each tree, unless `rows` says otherwise."""
    rows, patterns = rows or trees, min(MOST_PATTERNS, PATTERNS_PER_NODE * (simulations + 1))
    moves, searches = size * size + 1, allocate(Search, trees)
    for search in searches:
        search.prior_temperature = prior_temperature
    slots = max(FEWEST_SLOTS, CACHED_SEARCHES * trees * simulations)
    return Forest(
        searches,
        allocate(Board, 1),
        allocate_rows(Node, trees, simulations + 1),
        allocate_rows(Edge, trees, (simulations + 1) * moves),
        np.zeros((trees, simulations + 1, moves), np.float32),
        allocate_rows(Pattern, trees, patterns * corrects_bias),
        empty_planes(rows, size),
        np.zeros((rows, moves), np.float32),
        np.zeros(rows, np.float32),
        new_cache(min(slots, MOST_CACHE_BYTES // (4 * moves)) | 1, size),
    )


def evaluate_leaves(forest: Forest, evaluator: Evaluator) -> None:
    forest.logits[:], forest.values[:] = evaluator(forest.planes)
    if not _are_finite(forest.logits, forest.values):
        raise FloatingPointError(NOT_FINITE)


@inlined
def tree_at(forest: Forest, row: int) -> Tree:
    return Tree(
        forest.searches[row],
        forest.leaf[0],
        forest.nodes[row],
        forest.edges[row],
        forest.node_logits[row],
        forest.patterns[row],
    )


@compiled
def begin(search: Search, simulations: int, considered: int) -> None:
    """Starts a search of `search.root`, with no more simulations than the forest was made for."""
    search.open_points = find_settled(search.root, search.settled)
    begin_again(search, simulations, considered)


@compiled
def begin_again(search: Search, simulations: int, considered: int) -> None:
    """After a searched move. What was settled still is, and looking for more is costly."""
    search.simulations, search.considered = simulations, considered
    search.may_pass = pass_is_timely(search, search.root)
    search.node_count = search.edge_count = 0
    search.awaits_network = False


@borrowing
def advance(forest: Forest, row: int) -> bool:
    """True if the tree now waits for the network, and False once its search is done."""
    tree, cache = tree_at(forest, row), forest.cache
    search = tree.search
    if search.awaits_network:
        search.awaits_network = False
        take_answer(tree, cache, forest.logits[row], forest.values[row])
    while not _is_done(tree):
        if simulate(tree, cache, forest.planes[row]):
            search.awaits_network = True
            return True
    return False


@inlined
def simulate(tree: Tree, cache: Cache, planes: Array) -> bool:
    """One descent. True if it needs the network, whose question is then in `planes`."""
    search = tree.search
    _descend(tree)
    if _ends_the_game(tree.leaf, search.leaf_node):
        lead = lead_on_the_board(search, tree.leaf)
        _back_up(tree, utility(lead, tree.leaf.width, search.margin_share))
        return False
    key = search.leaf_key = key_of(tree.leaf)
    slot = key % len(cache.keys)
    if cache.keys[slot] == key and not tree.nodes[search.leaf_node].pending:
        search.cache_hits += 1
        _grow(tree, cache, slot)
        return False
    symmetry = tree.nodes[search.leaf_node].symmetry = np.random.randint(0, SYMMETRIES)
    write_planes(tree.leaf, symmetry, planes)
    return True


@inlined
def take_answer(tree: Tree, cache: Cache, logits: Array, value: float) -> None:
    """For `search.leaf_node`."""
    tree.search.evaluations += 1
    _grow(tree, cache, _remember(tree, logits, value, cache))


@borrowing
def chosen_edge(tree: Tree) -> int:
    return gumbel.winner(tree) if tree.search.considered else puct.most_visited(tree)


@compiled
def lead_on_the_board(search: Search, board: Board) -> float:
    """For the mover. Stones in the other side's settled area count as dead."""
    owner = owners(board)
    for point in range(board.points):
        if search.settled[point] != NOBODY:
            owner[point] = search.settled[point]
    lead = black_lead(owner, search.komi)
    return lead if board.mover == BLACK else -lead


@borrowing
def _is_done(tree: Tree) -> bool:
    return tree.search.node_count > 0 and tree.nodes[ROOT].visits > tree.search.simulations


@borrowing
def _descend(tree: Tree) -> None:
    """Walks to a new node or to the end of the game, and leaves that position in `tree.leaf`."""
    search = tree.search
    copy_board(search.root, tree.leaf)
    index = ROOT if search.node_count else add_node(tree, NO_NODE)
    while tree.nodes[index].visits and not _ends_the_game(tree.leaf, index):
        if not tree.nodes[index].edge_count:
            expand(tree, index)
        use_gumbel = index == ROOT and search.considered > 0
        edge = tree.edges[gumbel.select(tree) if use_gumbel else puct.select(tree, index)]
        play(tree.leaf, edge.move)
        if edge.child == NO_NODE:
            edge.child = add_node(tree, index)
            if len(tree.patterns):
                pattern = bias.pattern_of(tree.leaf, edge.move, len(tree.patterns))
                tree.nodes[edge.child].pattern = pattern
        index = edge.child
    search.leaf_node = index


@borrowing
def _ends_the_game(board: Board, index: int) -> bool:
    # Play may go on after two passes, as it does in GTP, so the root is never the end.
    return index != ROOT and (board.passes >= 2 or board.turn >= MAX_TURNS)


@borrowing
def _remember(tree: Tree, logits: Array, value: float, cache: Cache) -> int:
    key = tree.search.leaf_key
    slot = key % len(cache.keys)
    cache.keys[slot], cache.values[slot] = key, value
    cache.symmetries[slot] = tree.nodes[tree.search.leaf_node].symmetry
    _copy(logits, cache.logits[slot])
    return slot


@borrowing
def _grow(tree: Tree, cache: Cache, slot: int) -> None:
    index = tree.search.leaf_node
    tree.nodes[index].symmetry = cache.symmetries[slot]
    _copy(cache.logits[slot], tree.logits[index])
    _back_up(tree, float(cache.values[slot]))
    if index == ROOT:
        for pattern in tree.patterns:
            pattern.error = pattern.weight = 0.0
        copy_board(tree.search.root, tree.leaf)
        expand(tree, ROOT)
        if tree.search.considered:
            gumbel.draw_noise(tree)
        elif tree.search.noise_weight:
            puct.add_noise(tree)


@borrowing
def _back_up(tree: Tree, value: float) -> None:
    back_up(tree, tree.search.leaf_node, value)
    if len(tree.patterns):
        bias.correct(tree, tree.search.leaf_node)


@borrowing
def _copy(source: Array, target: Array) -> None:
    """numba's own assignment of a slice may copy its source first, which allocates."""
    for index in range(len(source)):
        target[index] = source[index]


@compiled
def _are_finite(logits: Array, values: Array) -> bool:
    faults = 0
    for answers in (logits.ravel(), values):
        for index in range(len(answers)):
            faults += not np.isfinite(answers[index])
    return faults == 0

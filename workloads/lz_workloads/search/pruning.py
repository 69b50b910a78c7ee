"""Cuts a lone tree down to what still matters. Its root's edges always come first."""

import numpy as np

from lz_workloads.go.board import copy_board
from lz_workloads.jit import Array, compiled
from lz_workloads.search.forest import Forest, tree_at
from lz_workloads.search.tree import NO_NODE, NO_PATTERN, ROOT, Tree, expand


@compiled
def keep_what_follows(forest: Forest, moves: Array) -> None:
    """Makes a root of the node that the moves lead to. With no such node, it empties the tree."""
    tree = tree_at(forest, 0)
    top = ROOT if tree.search.node_count else NO_NODE
    for move in moves:
        top = _child_by(tree, top, move)
    # A node with no edges is not worth keeping, and at a game's end has no answer of the network.
    if top == NO_NODE or not tree.nodes[top].edge_count:
        tree.search.node_count = tree.search.edge_count = 0
    else:
        _compact(tree, top)


@compiled
def list_the_roots_moves(forest: Forest, is_allowed: Array) -> None:
    """Anew, as a root has its own rule for passing. What lies below the moves that stay is kept."""
    tree = tree_at(forest, 0)
    root, edges = tree.nodes[ROOT], tree.edges
    child_by_move = np.full(len(is_allowed), NO_NODE, np.int32)
    for edge in edges[root.first_edge : root.first_edge + root.edge_count]:
        child_by_move[edge.move] = edge.child
    copy_board(tree.search.root, tree.leaf)
    expand(tree, ROOT)
    end = root.first_edge
    for option in range(root.first_edge, root.first_edge + root.edge_count):
        move = edges[option].move
        if is_allowed[move]:
            edges[end] = edges[option]
            edges[end].child, child_by_move[move] = child_by_move[move], NO_NODE
            end += 1
    if end == root.first_edge:
        edges[end].move, edges[end].prior = tree.search.root.points, 1.0
        end += 1
    root.edge_count = end - root.first_edge
    for index in child_by_move:
        if index != NO_NODE:
            dropped = tree.nodes[int(index)]
            dropped.parent = NO_NODE
            root.visits -= dropped.visits
            root.total_value += dropped.total_value
    _compact(tree, ROOT)


@compiled
def _child_by(tree: Tree, index: int, move: int) -> int:
    if index != NO_NODE:
        node = tree.nodes[index]
        for edge in tree.edges[node.first_edge : node.first_edge + node.edge_count]:
            if edge.move == move:
                return edge.child
    return NO_NODE


@compiled
def _compact(tree: Tree, top: int) -> None:
    """A child lies after its parent, so nodes only ever move down."""
    search, nodes = tree.search, tree.nodes
    place = np.full(search.node_count, NO_NODE, np.int32)
    node_count = edge_count = 0
    for index in range(top, search.node_count):
        parent = nodes[index].parent
        if index == top or (parent != NO_NODE and place[parent] != NO_NODE):
            place[index] = node_count
            node_count += 1
            edge_count += nodes[index].edge_count

    # Edges lie in another order than their nodes, and so go by way of a copy.
    kept_edges, end = tree.edges[:edge_count].copy(), 0
    for index in range(top, search.node_count):
        if place[index] == NO_NODE:
            continue
        node = nodes[index]
        first, node.first_edge = node.first_edge, end
        for option in range(first, first + node.edge_count):
            kept_edges[end] = tree.edges[option]
            if kept_edges[end].child != NO_NODE:
                kept_edges[end].child = place[kept_edges[end].child]
            end += 1
        node.parent = NO_NODE if index == top else place[node.parent]
        if place[index] != index:
            nodes[place[index]] = node
            for move in range(tree.logits.shape[1]):
                tree.logits[place[index], move] = tree.logits[index, move]
    for option in range(edge_count):
        tree.edges[option] = kept_edges[option]
    nodes[ROOT].pattern = NO_PATTERN
    search.node_count, search.edge_count = node_count, edge_count

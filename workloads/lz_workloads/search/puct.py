"""PUCT: follow the edge with the highest Q + c * P * sqrt(N of the parent) / (1 + N)."""

import numpy as np

from lz_workloads.jit import Array, borrowing
from lz_workloads.search.tree import NO_NODE, ROOT, Node, Tree, mean_value, visits_of

EXPLORATION = 1.25
FIRST_PLAY_REDUCTION = 0.25
DOUBT = 0.7  # in the Q of a move with one visit
FEWEST_TRUSTED_VISITS = 0.1  # as a share of the most


@borrowing
def select(tree: Tree, index: int) -> int:
    node, nodes, edges = tree.nodes[index], tree.nodes, tree.edges
    options = range(node.first_edge, node.first_edge + node.edge_count)
    prior_tried = 0.0
    for option in options:
        if edges[option].child != NO_NODE:
            prior_tried += edges[option].prior
    untried_q = mean_value(node) - FIRST_PLAY_REDUCTION * np.sqrt(prior_tried)
    exploration = EXPLORATION * np.sqrt(node.visits)

    best, best_score = node.first_edge, -np.inf
    for option in options:
        edge = edges[option]
        if edge.child == NO_NODE:
            score = untried_q + exploration * edge.prior
        else:
            child = nodes[edge.child]
            visits = child.visits + child.pending
            q = -(child.total_value + child.pending) / visits
            score = q + exploration * edge.prior / (1 + visits)
        if score > best_score:
            best, best_score = option, score
    return best


@borrowing
def most_visited(tree: Tree) -> int:
    best, best_score = 0, -1.0
    for option in range(tree.nodes[ROOT].edge_count):
        score = visits_of(tree.nodes, tree.edges[option]) + tree.edges[option].prior
        if score > best_score:
            best, best_score = option, score
    return best


@borrowing
def most_trusted(tree: Tree) -> int:
    """By a lower bound on Q, as visits lag behind when a better move turns up late."""
    best, best_score = most_visited(tree), -np.inf
    fewest = max(1, FEWEST_TRUSTED_VISITS * visits_of(tree.nodes, tree.edges[best]))
    for option in range(tree.nodes[ROOT].edge_count):
        if visits_of(tree.nodes, tree.edges[option]) >= fewest:
            score = lower_bound(tree.nodes[tree.edges[option].child])
            if score > best_score:
                best, best_score = option, score
    return best


@borrowing
def lower_bound(child: Node) -> float:
    """On the Q of the move that leads to it."""
    return float(-mean_value(child) - DOUBT / np.sqrt(child.visits))


@borrowing
def drawn_by_visits(tree: Tree) -> int:
    choice, visits_so_far = 0, 0
    for option in range(tree.nodes[ROOT].edge_count):
        visits = visits_of(tree.nodes, tree.edges[option])
        visits_so_far += visits
        if np.random.random() * visits_so_far < visits:
            choice = option
    return choice


@borrowing
def add_noise(tree: Tree) -> None:
    """Mixes a Dirichlet draw into the root's priors."""
    search, options, total = tree.search, tree.nodes[ROOT].edge_count, 0.0
    for option in range(options):
        draw = np.random.gamma(search.noise_concentration / options, 1.0)
        search.noise[option] = max(draw, 1e-30)  # small shapes underflow
        total += search.noise[option]
    for option in range(options):
        edge = tree.edges[option]
        edge.prior += search.noise_weight * (search.noise[option] / total - edge.prior)


@borrowing
def visit_logits(tree: Tree, logits: Array) -> None:
    """Writes the logarithm of each move's visits. Its softmax is the policy to learn."""
    logits.fill(-np.inf)
    for edge in tree.edges[: tree.nodes[ROOT].edge_count]:
        if edge.child != NO_NODE:
            logits[edge.move] = np.log(tree.nodes[edge.child].visits)

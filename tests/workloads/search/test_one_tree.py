"""One tree in batches, and over several moves."""

import numpy as np
import pytest

from lz_workloads.go.board import new_board, play
from lz_workloads.jit import seed_compiled_code
from lz_workloads.search.one_tree import OneTree
from lz_workloads.search.tree import NO_NODE
from lz_workloads.selfplay.rehearsal import Noise

ALL = np.ones(82, bool)


class Counting(Noise):
    calls = 0

    def __call__(self, planes):
        self.calls += 1
        return super().__call__(planes)


def searched(visits=500, batch=8, memory=2**24):
    seed_compiled_code(0)
    tree = OneTree(network := Counting(9, batch, seed=0), 9, batch, memory)
    tree.look_at(board := new_board(9), 7.5, None, ALL)
    search_on(tree, visits)
    return tree, board, network


def search_on(tree, visits):
    while tree.visits < visits and not tree.is_full:
        tree.step(visits - tree.visits)


def assert_is_whole(tree):
    """Each node is its parent's child, has its children's visits and one more, and none waits."""
    nodes, edges, reached = tree._forest.nodes[0], tree._forest.edges[0], 1
    for index in range(tree._search.node_count):
        node = nodes[index]
        children = edges[node.first_edge : node.first_edge + node.edge_count]["child"]
        below = nodes[children[children != NO_NODE]]
        assert (below["parent"] == index).all() and node.pending == 0
        assert node.visits == 1 + below["visits"].sum()
        own = node.total_value + below["total_value"].sum() - node.correction
        assert own == pytest.approx(node.own_value, abs=0.01)
        reached += len(below)
    assert reached == tree._search.node_count


def test_virtual_loss_fills_each_batch_with_other_leaves_and_leaves_no_trace():
    tree, _, network = searched()
    assert tree.visits == 500 and network.calls < 500 / 7
    assert_is_whole(tree)


def test_what_lies_below_the_moves_played_is_kept():
    tree, board, _ = searched(2000)
    for _ in range(4):
        best = tree.candidates()[0]
        play(board, best.line[0])
        tree.look_at(board, 7.5, best.line[:1], ALL)
        assert tree.visits == best.visits > 1
        assert best.line[1] in [each.line[0] for each in tree.candidates()]
        search_on(tree, 2000)
        assert_is_whole(tree)


def test_a_move_that_is_barred_takes_its_visits_with_it_and_can_come_back():
    tree, board, _ = searched()
    best, allowed = tree.candidates()[0], ALL.copy()
    allowed[best.line[0]] = False
    tree.look_at(board, 7.5, [], allowed)
    assert tree.visits == 500 - best.visits and len(tree.candidates(fewest=100)) == 80
    assert_is_whole(tree)
    tree.look_at(board, 7.5, [], ALL)
    assert len(tree.candidates(fewest=100)) == 81
    tree.look_at(board, 7.5, [], ~ALL)
    assert tree.best_move() == 81


def test_memory_bounds_the_tree_and_a_move_frees_it():
    tree, board, _ = searched(10**6, memory=2**20)
    assert tree.is_full and tree.visits < 800
    for _ in range(50):
        tree.look_at(board, 7.5, [], ALL)
    play(board, move := tree.best_move())
    tree.look_at(board, 7.5, [move], ALL)
    assert not tree.is_full
    assert_is_whole(tree)

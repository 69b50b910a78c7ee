from collections import Counter

import numpy as np
import pytest

from lz_workloads.go.board import BLACK, WHITE, play
from lz_workloads.jit import seed_compiled_code
from lz_workloads.search import bias, gumbel, puct
from lz_workloads.search.cache import forget
from lz_workloads.search.forest import (
    advance,
    begin,
    chosen_edge,
    evaluate_leaves,
    new_forest,
    tree_at,
)
from tests.workloads.boards import at, board_of

WHITE_IN_ATARI = """
    . . . . .
    . X X . .
    X O O . .
    . X X . .
    . . . . .
"""
BLACK_AHEAD = """
    . . X O .
    . . X O .
    . . X O .
    . . X O .
    . . X O .
"""
OPEN_BORDERS = """
    X . O . X
    X . O . X
    X . O . X
    . . . . .
    . . . . .
"""


def counts_stones(planes):
    lead = planes[:, :, 0].sum(axis=1, dtype=int) - planes[:, :, 8].sum(axis=1, dtype=int)
    return np.zeros((len(planes), 26)), np.tanh(lead / 5)


def knows_nothing(planes):
    return np.zeros((len(planes), 26)), np.zeros(len(planes))


def search(forest, evaluator, simulations, considered):
    seed_compiled_code(0)
    begin(forest.searches[0], simulations, considered)
    while advance(forest, 0):
        evaluate_leaves(forest, evaluator)
    return tree_at.py_func(forest, 0)


def forest_with(picture, mover=BLACK, komi=0.5, temperature=1, corrects_bias=False):
    forest = new_forest(1, 5, 300, temperature, corrects_bias)
    board_of(picture, mover, forest.searches[0].root)
    forest.searches[0].komi = komi
    return forest


def move_of(tree):
    return tree.edges[chosen_edge(tree)].move


@pytest.mark.parametrize("considered", [0, 26], ids=["puct", "gumbel"])
def test_search_finds_the_capture(considered):
    tree = search(forest_with(WHITE_IN_ATARI), counts_stones, 300, considered)
    assert move_of(tree) == at("D3")
    assert tree.nodes[0].visits == 301


@pytest.mark.parametrize(("picture", "is_timely"), [(BLACK_AHEAD, True), (OPEN_BORDERS, False)])
def test_nobody_passes_unasked_while_the_borders_are_open(picture, is_timely):
    (state,) = new_forest(1, 5, 1, 1.0).searches
    board_of(picture, board=state.root)
    for turn, expected in [(11, False), (12, is_timely)]:
        state.root.turn = turn
        begin(state, 1, 0)
        assert state.may_pass == expected


@pytest.mark.parametrize(("komi", "passes"), [(0.5, True), (7.5, False)])
def test_a_pass_is_answered_with_a_pass_only_to_win(komi, passes):
    forest = forest_with(BLACK_AHEAD, WHITE, komi)
    play(forest.searches[0].root, at("pass"))
    assert (move_of(search(forest, knows_nothing, 100, 26)) == at("pass")) == passes


def test_the_target_policy_moves_towards_what_search_found():
    logits = np.zeros(26, np.float32)
    gumbel.improved_logits(search(forest_with(WHITE_IN_ATARI), counts_stones, 100, 26), logits)
    assert logits.argmax() == at("D3")
    assert logits[at("B3")] == logits[at("pass")] == -np.inf  # a stone, and too early


def test_noise_takes_its_share_of_the_roots_priors():
    forest = forest_with(WHITE_IN_ATARI)
    forest.searches[0].noise_weight, forest.searches[0].noise_concentration = 0.25, 1.0
    tree = search(forest, knows_nothing, 1, 0)
    priors = tree.edges["prior"][: tree.nodes[0].edge_count]
    assert priors.sum() == pytest.approx(1) and priors.max() > 0.1
    assert priors.min() == pytest.approx(0.75 / len(priors))


def test_a_temperature_softens_the_priors():
    def likes_the_middle(planes):
        logits, values = knows_nothing(planes)
        logits[:, at("C3")] = 2
        return logits, values

    tree = search(forest_with(". . . . .\n" * 5, temperature=2), likes_the_middle, 1, 0)
    priors = tree.edges["prior"][: tree.nodes[0].edge_count]
    assert priors.max() / priors.min() == pytest.approx(np.e)


@pytest.mark.parametrize(
    ("visits", "q", "is_trusted"),
    [(80, 0.1, True), (20, 0.05, False), (20, 0.2, True), (5, 0.9, False)],
)
def test_a_rival_of_the_most_visited_move_needs_a_lead_that_its_visits_bear_out(
    visits, q, is_trusted
):
    tree = search(forest_with(WHITE_IN_ATARI), knows_nothing, 30, 0)
    tree.edges["child"][: tree.nodes[0].edge_count] = -1
    for option, (count, value) in enumerate([(100, 0), (visits, q)]):
        tree.edges[option].child = option + 1
        tree.nodes[option + 1].visits, tree.nodes[option + 1].total_value = count, -value * count
    assert puct.most_trusted(tree) == is_trusted


def test_corrected_totals_still_add_up_and_follow_what_searching_has_changed():
    forest = forest_with(WHITE_IN_ATARI, corrects_bias=True)
    for _ in range(2):  # the second search has to start from nothing again
        tree = search(forest, counts_stones, 300, 0)
    nodes = tree.nodes[: tree.search.node_count]
    below = np.bincount(nodes["parent"][1:], -nodes["total_value"][1:], len(nodes))
    totals = nodes["own_value"] + nodes["correction"] + below
    np.testing.assert_allclose(nodes["total_value"], totals, atol=3e-3)

    counts, slots = nodes["visits"][1:] - 1, nodes["pattern"][1:]
    weights = counts**bias.WEIGHT_POWER
    errors = weights * (below[1:] / np.maximum(counts, 1) - nodes["own_value"][1:])
    for field, parts in (("weight", weights), ("error", errors)):
        sums = np.bincount(slots[slots >= 0], parts[slots >= 0], len(tree.patterns))
        np.testing.assert_allclose(tree.patterns[field], sums, atol=1e-2)
    assert np.abs(nodes["correction"]).max() > 0.01


def test_a_leaf_takes_a_share_of_its_patterns_error_and_its_parent_the_opposite():
    tree = search(forest_with(WHITE_IN_ATARI, corrects_bias=True), knows_nothing, 1, 0)
    pattern = tree.patterns[tree.nodes[1].pattern]
    pattern.error, pattern.weight = 1, 2
    bias.correct(tree, 1)
    change = bias.CORRECTED_SHARE / 2
    assert tree.nodes["total_value"][:2] == pytest.approx([-change, change])


def test_each_leafs_random_symmetry_is_undone():
    def points_at_the_last_move(planes):
        logits, values = knows_nothing(planes)
        stones = planes[:, :, 8].reshape(-1, 5, 5)
        logits[:, :25] = 9 * stones[:, ::-1, ::-1].reshape(-1, 25)  # the point opposite
        return logits, values

    forest = forest_with(". . . . .\n" * 4 + ". O . . .")
    for seed in range(20):
        forget(forest.cache)
        seed_compiled_code(seed)
        begin(forest.searches[0], 0, 0)
        while advance(forest, 0):
            evaluate_leaves(forest, points_at_the_last_move)
        assert move_of(tree_at.py_func(forest, 0)) == at("D5")


def test_a_second_search_is_answered_from_the_cache_until_it_is_forgotten():
    forest = forest_with(WHITE_IN_ATARI)
    first = search(forest, counts_stones, 30, 0).search.evaluations
    assert search(forest, counts_stones, 30, 0).search.evaluations == first > 20
    forget(forest.cache)
    assert search(forest, counts_stones, 30, 0).search.evaluations == 2 * first


@pytest.mark.parametrize("part", [0, 1], ids=["logit", "value"])
def test_an_answer_that_is_not_finite_is_never_searched_with(part):
    def faulty(planes):
        answers = knows_nothing(planes)
        answers[part].flat[-1] = np.nan
        return answers

    with pytest.raises(FloatingPointError):
        search(forest_with(WHITE_IN_ATARI), faulty, 4, 2)


@pytest.mark.parametrize(
    ("simulations", "considered", "moves_at_each_visit"),
    [
        (16, 8, [8, 4, 2, 2]),
        (6, 3, [3, 2, 1]),
        (24, 4, [4, 4, 4, 2, 2, 2, 2, 2, 2]),
        (2, 1, [1, 1]),
    ],
)
def test_sequential_halving(simulations, considered, moves_at_each_visit):
    schedule = Counter(gumbel.visits_due(n, considered, simulations) for n in range(simulations))
    assert list(schedule.values()) == moves_at_each_visit

"""Many self-play games in flight, each on one tree of a forest."""

from typing import Annotated, NamedTuple

import numpy as np

from lz_api import spec
from lz_api.protocol import replay_pb2 as pb
from lz_workloads.formats.records import LEVELS_PER_NAT, TOP_LEVEL
from lz_workloads.go.board import MAX_TURNS, clear, is_legal, play, random_move
from lz_workloads.go.geometry import MAX_POINTS
from lz_workloads.go.life import clearing_move, has_dead_stones
from lz_workloads.go.scoring import black_lead, owners
from lz_workloads.jit import Array, Flag, Float, Int, Struct, Structs, allocate, borrowing, compiled
from lz_workloads.search import gumbel, puct
from lz_workloads.search.forest import (
    Forest,
    advance,
    begin,
    begin_again,
    chosen_edge,
    new_forest,
    tree_at,
)
from lz_workloads.search.tree import PUCT_AT_THE_ROOT, Search, Tree, mean_value
from lz_workloads.search.utility import MARGIN_SHARE
from lz_workloads.selfplay.openings import NO_OPENING, Opener

# Slightly above 1, so that priors do not sharpen for ever on their own output.
PRIOR_TEMPERATURE = 1.04
CONSIDERED_MOVES = 8
SETTLING_TURNS = 3  # between looks for settled areas

# A few random moves, not trained on, keep the openings varied.
RANDOM_OPENING_SHARE = 0.7
MOST_RANDOM_MOVES = 4

# The policy needs deep searches, and the value needs many games. So only some moves get the whole
# search and are trained on, as in KataGo, and the others are played quickly, with no noise.
FULL_SEARCH_SHARE = 0.4
QUICK_SIMULATIONS = 3

# A decided game is still played out, for its ownership, but with few full searches.
DECIDED_VALUE = 0.75
DECIDED_AFTER_TURNS = 4
DECIDED_FULL_SEARCH_SHARE = 0.1


class Style(Struct):
    width: Int
    simulations: Int
    uses_puct: Flag
    sampled_moves: Int
    played_out_share: Float  # 0 where decided games are finished cheaply, and never resigned
    resign_below: Float


class Game(Struct):
    style: Style
    is_over: Flag
    tests_resigning: Flag
    is_resigned: Flag
    lopsided_turns: Int  # in a row
    evaluations_before: Int  # the tree's count when the game began
    moves: Annotated[Array, np.int16, MAX_TURNS]
    search_values: Annotated[Array, np.float32, MAX_TURNS]
    is_trained: Annotated[Array, np.uint8, MAX_TURNS]
    logits: Annotated[Array, np.float32, MAX_POINTS + 1]  # scratch


class Games(NamedTuple):
    forest: Forest
    games: Structs[Game]  # [tree]
    policies: Array  # [tree, turn, move]


def new_games(
    count: int,
    rules: spec.Game,
    simulations: int,
    by_puct: spec.Puct | None = None,
    resignation: spec.Resignation | None = None,
    opener: Opener = lambda: NO_OPENING,
) -> Games:
    size = rules.board_size
    games = Games(
        new_forest(count, size, simulations, PRIOR_TEMPERATURE),
        allocate(Game, count),
        np.zeros((count, longest_game(size), size * size + 1), np.uint8),
    )
    for game, search in zip(games.games, games.forest.searches, strict=True):
        style, search.komi, search.margin_share = game.style, rules.komi, MARGIN_SHARE
        style.width, style.simulations, style.resign_below = size, simulations, -np.inf
        style.played_out_share = resignation.played_out_share if resignation else 0
        if by_puct:
            style.uses_puct, style.sampled_moves = True, by_puct.sampled_moves
            search.noise_weight = by_puct.noise_weight
            search.noise_concentration = by_puct.noise_concentration
        _start(game, search, opener())
    return games


def collect_finished(
    games: Games, generation: int, opener: Opener = lambda: NO_OPENING
) -> list[pb.Game]:
    """Each finished game, with a new one started in its place."""
    finished = []
    for row in _finished_rows(games.games):
        game = games.games[row]
        search = games.forest.searches[row]
        turns = search.root.turn
        trained_turns = np.flatnonzero(game.is_trained[:turns])
        finished.append(
            pb.Game(
                board_size=game.style.width,
                komi=search.komi,
                moves=game.moves[:turns].tolist(),
                trained_turns=trained_turns.tolist(),
                policies=games.policies[row, trained_turns].tobytes(),
                search_values=game.search_values[:turns].astype("<f2").tobytes(),
                generation=generation,
                evaluations=search.evaluations - game.evaluations_before,
                black_lead=black_lead(owners(search.root), search.komi),
                resigned=bool(game.is_resigned),
                tests_resigning=bool(game.tests_resigning),
            )
        )
        _start(game, search, opener())
    return finished


@compiled
def set_resigning(games: Structs[Game], below: float) -> None:
    for game in games:
        game.style.resign_below = below


@compiled
def longest_game(size: int) -> int:
    return size * size * 5 // 2


@borrowing
def advance_games(games: Games) -> int:
    """Plays on until each game waits for the network or is over. Returns how many wait."""
    waiting = 0
    for row in range(len(games.games)):
        game = games.games[row]
        while not game.is_over:
            if advance(games.forest, row):
                waiting += 1
                break
            _play_searched_move(game, tree_at(games.forest, row), games.policies[row])
    return waiting


@compiled
def _finished_rows(games: Structs[Game]) -> list[int]:
    return [row for row in range(len(games)) if games[row].is_over]


@compiled
def _start(game: Game, search: Search, opening: Array) -> None:
    game.is_over, game.lopsided_turns, game.evaluations_before = False, 0, search.evaluations
    game.is_resigned, style = False, game.style
    # Until there is a threshold, every game helps to find one.
    test_share = style.played_out_share if style.resign_below > -np.inf else 1.0
    game.tests_resigning = style.played_out_share > 0 and np.random.random() < test_share
    clear(search.root, style.width)
    for move in opening:
        if not is_legal(search.root, move):
            break  # a chunk can hold any stones at all
        _play_unsearched(game, search, move)
    if not (style.uses_puct or len(opening)) and np.random.random() < RANDOM_OPENING_SHARE:
        for _ in range(np.random.randint(1, MOST_RANDOM_MOVES + 1)):
            _play_unsearched(game, search, random_move(search.root))
    _begin_turn(game, search, True)


@compiled
def _begin_turn(game: Game, search: Search, is_first: bool) -> None:
    style, board = game.style, search.root
    share = 1.0 if style.uses_puct else FULL_SEARCH_SHARE
    if game.lopsided_turns >= DECIDED_AFTER_TURNS:
        share = DECIDED_FULL_SEARCH_SHARE
    is_full_search = np.random.random() < share
    game.is_trained[board.turn] = is_full_search
    simulations, considered = style.simulations, PUCT_AT_THE_ROOT
    if not is_full_search:
        simulations = min(simulations, QUICK_SIMULATIONS)
    elif not style.uses_puct:
        considered = min(CONSIDERED_MOVES, max(2, simulations // 2))
    if (
        is_first
        or board.turn <= MOST_RANDOM_MOVES
        or board.turn % SETTLING_TURNS == 0
        or board.passes
    ):
        begin(search, simulations, considered)
    else:
        begin_again(search, simulations, considered)
    if not search.open_points or board.passes >= 2 or board.turn >= longest_game(game.style.width):
        _clear_dead_stones(game, search)
        game.is_over = True


@borrowing
def _play_searched_move(game: Game, tree: Tree, policies: Array) -> None:
    search, style, turn = tree.search, game.style, tree.search.root.turn
    edge = tree.edges[chosen_edge(tree)]
    value, resigning_is_on = -mean_value(tree.nodes[edge.child]), style.played_out_share > 0
    if value < style.resign_below and resigning_is_on and not game.tests_resigning and turn:
        game.is_over = game.is_resigned = True
        return
    if turn < style.sampled_moves:
        edge = tree.edges[puct.drawn_by_visits(tree)]
    game.moves[turn], game.search_values[turn] = edge.move, min(max(value, -1.0), 1.0)
    is_lopsided = abs(value) > DECIDED_VALUE and not resigning_is_on
    game.lopsided_turns = game.lopsided_turns + 1 if is_lopsided else 0
    if game.is_trained[turn]:
        logits = game.logits[: search.root.points + 1]
        if style.uses_puct:
            puct.visit_logits(tree, logits)
        else:
            gumbel.improved_logits(tree, logits)
        _write_levels(logits, policies[turn])
    play(search.root, edge.move)
    _begin_turn(game, search, False)


@compiled
def _write_levels(logits: Array, levels: Array) -> None:
    highest = logits.max()
    for move in range(len(levels)):
        levels[move] = int(max(0.0, TOP_LEVEL + 0.5 + LEVELS_PER_NAT * (logits[move] - highest)))


@compiled
def _clear_dead_stones(game: Game, search: Search) -> None:
    """Ends the record so that any program's plain area count of it gives the same result."""
    board = search.root
    if has_dead_stones(board, search.settled):
        board.passes = 0  # play resumes, and each side gets its turn to capture
    while board.passes < 2 and board.turn < MAX_TURNS:
        _play_unsearched(game, search, clearing_move(board, search.settled))


@compiled
def _play_unsearched(game: Game, search: Search, move: int) -> None:
    turn = search.root.turn
    game.moves[turn], game.search_values[turn], game.is_trained[turn] = move, np.nan, False
    play(search.root, move)

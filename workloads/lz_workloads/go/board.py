"""The board: captures, no suicide, and positional superko.

Each chain is a ring of stones, named after one of them. It counts pseudo-liberties: one for each
pair of a stone and an empty neighbour. A point is a chain's last liberty exactly when the stones
beside that point account for all of them.
"""

from typing import Annotated

import numpy as np

from lz_workloads.go.geometry import MAX_POINTS, OFF_BOARD, diagonals, neighbours
from lz_workloads.jit import Array, Int, Struct, allocate, compiled

BLACK, WHITE, EMPTY, WALL = 0, 1, 2, 3
MAX_TURNS = 1500

_STONE_HASHES = np.random.default_rng(0).integers(1, 2**63, (2, MAX_POINTS))


class Board(Struct):
    width: Int
    points: Int  # also the move that is a pass
    mover: Int
    turn: Int  # moves played
    passes: Int  # passes in a row, just played
    hash: Int  # of the stones alone
    stones: Annotated[Array, np.int8, MAX_POINTS + 1]
    chain: Annotated[Array, np.uint16, MAX_POINTS + 1]  # a stone's chain
    next_stone: Annotated[Array, np.uint16, MAX_POINTS]  # around the ring
    liberties: Annotated[Array, np.int16, MAX_POINTS]  # by chain
    history: Annotated[Array, np.uint8, 2, MAX_POINTS]  # by colour; bit k: a stone k moves ago
    ever_held: Annotated[Array, np.uint8, 2, MAX_POINTS]  # by colour
    past_hashes: Annotated[Array, np.int64, MAX_TURNS]  # by turn


def new_board(size: int) -> Board:
    board = allocate(Board, 1)[0]
    clear(board, size)
    return board


@compiled
def opponent(colour: int) -> int:
    return 1 - colour


@compiled
def clear(board: Board, size: int) -> None:
    board.width, board.points = size, size * size
    board.mover, board.turn, board.passes, board.hash = BLACK, 0, 0, 0
    for point in range(board.points):
        board.stones[point] = EMPTY
        for colour in range(2):
            board.history[colour, point] = 0
            board.ever_held[colour, point] = False
    board.stones[OFF_BOARD] = WALL


@compiled
def copy_board(source: Board, target: Board) -> None:
    target.width, target.points, target.mover = source.width, source.points, source.mover
    target.turn, target.passes, target.hash = source.turn, source.passes, source.hash
    for point in range(source.points):
        target.stones[point] = source.stones[point]
        target.chain[point] = source.chain[point]
        target.next_stone[point] = source.next_stone[point]
        target.liberties[point] = source.liberties[point]
    for colour in range(2):
        for point in range(source.points):
            target.history[colour, point] = source.history[colour, point]
            target.ever_held[colour, point] = source.ever_held[colour, point]
    for turn in range(source.turn):
        target.past_hashes[turn] = source.past_hashes[turn]
    target.stones[OFF_BOARD] = WALL


@compiled
def is_legal(board: Board, move: int) -> bool:
    if move == board.points:
        return True
    if board.stones[move] != EMPTY or _is_suicide(board, move):
        return False
    # A position can only come back if the mover has had a stone on this point before.
    return not (board.ever_held[board.mover, move] and _repeats_a_position(board, move))


@compiled
def play(board: Board, move: int) -> None:
    """Plays a legal move. The caller keeps `board.turn` below `MAX_TURNS`."""
    board.past_hashes[board.turn] = board.hash
    if move == board.points:
        board.passes += 1
    else:
        board.passes = 0
        _place(board, move)
    for colour in range(2):
        for point in range(board.points):
            here_now = board.stones[point] == colour
            board.history[colour, point] = board.history[colour, point] << 1 | here_now
    board.turn += 1
    board.mover = opponent(board.mover)


@compiled
def set_up(board: Board, point: int, colour: int) -> bool:
    """Adds a stone before the first move. False if it is taken, or leaves a chain no liberty."""
    mover, board.mover = board.mover, colour
    before = board.hash
    is_free = board.stones[point] == EMPTY and not _is_suicide(board, point)
    if is_free:
        _place(board, point)
        board.history[colour, point] = 1
    board.mover = mover
    return bool(is_free and board.hash == before ^ _STONE_HASHES[colour, point])


@compiled
def play_by_any_rules(board: Board, colour: int, move: int) -> bool:
    """For others' records: out of turn, a repetition or a suicide. False if the point is taken."""
    if board.turn >= MAX_TURNS or (move < board.points and board.stones[move] != EMPTY):
        return False
    board.mover = colour
    play(board, move)
    if move < board.points and not board.liberties[board.chain[move]]:
        _capture(board, move)
        for point in range(board.points):
            board.history[colour, point] &= 0xFE | (board.stones[point] == colour)
    return True


@compiled
def is_forbidden(board: Board, colour: int, move: int) -> bool:
    """Even under simple ko: a taken point, a suicide, or taking back a ko at once."""
    if move == board.points:
        return False
    mover, board.mover = board.mover, colour
    forbidden = board.stones[move] != EMPTY or _is_suicide(board, move)
    if not forbidden and board.turn:
        forbidden = _hash_after(board, move) == board.past_hashes[board.turn - 1]
    board.mover = mover
    return bool(forbidden)


@compiled
def is_own_eye(board: Board, point: int) -> bool:
    """Whether the point is a true eye of the mover's, which it never helps to fill."""
    for beside in neighbours(board.width, point):
        if board.stones[beside] != board.mover and board.stones[beside] != WALL:
            return False
    hostile_corners, on_edge = 0, False
    for corner in diagonals(board.width, point):
        hostile_corners += board.stones[corner] == opponent(board.mover)
        on_edge |= corner == OFF_BOARD
    return hostile_corners + on_edge < 2


@compiled
def is_worth_playing(board: Board, point: int) -> bool:
    """Whether an empty point is legal, and no eye of the mover's."""
    has_liberty = False
    for beside in neighbours(board.width, point):
        has_liberty |= board.stones[beside] == EMPTY
    if has_liberty & (board.ever_held[board.mover, point] == 0):
        return True  # as most are, at the cost of one branch
    return is_legal(board, point) and not is_own_eye(board, point)


@compiled
def random_move(board: Board) -> int:
    """Any legal move that fills no eye of the mover's, or a pass if there is none."""
    choice, candidates = board.points, 0
    for point in range(board.points):
        if board.stones[point] == EMPTY and is_worth_playing(board, point):
            candidates += 1
            if np.random.random() * candidates < 1:
                choice = point
    return choice


@compiled
def _is_last_liberty(board: Board, point: int, stone: int) -> bool:
    touching = 0
    for beside in neighbours(board.width, point):
        touching += board.stones[beside] < EMPTY and board.chain[beside] == board.chain[stone]
    return bool(touching == board.liberties[board.chain[stone]])


@compiled
def _is_suicide(board: Board, point: int) -> bool:
    for beside in neighbours(board.width, point):
        colour = board.stones[beside]
        if colour == EMPTY:
            return False
        if colour != WALL:
            in_atari = _is_last_liberty(board, point, beside)
            breathes_through_friend = colour == board.mover and not in_atari
            captures = colour != board.mover and in_atari
            if breathes_through_friend or captures:
                return False
    return True


@compiled
def _repeats_a_position(board: Board, point: int) -> bool:
    after, repeats = _hash_after(board, point), False
    for turn in range(board.turn):
        repeats |= board.past_hashes[turn] == after
    return repeats


@compiled
def _hash_after(board: Board, point: int) -> int:
    enemy = opponent(board.mover)
    after = board.hash ^ _STONE_HASHES[board.mover, point]
    around = neighbours(board.width, point)
    for side, beside in enumerate(around):
        is_captured = board.stones[beside] == enemy and _is_last_liberty(board, point, beside)
        for earlier in range(side):
            other = around[earlier]
            if board.stones[other] == enemy and board.chain[other] == board.chain[beside]:
                is_captured = False  # already taken out of the hash
        if is_captured:
            after ^= _chain_hash(board, beside)
    return int(after)


@compiled
def _chain_hash(board: Board, first: int) -> int:
    result, stone = 0, first
    while True:
        result ^= _STONE_HASHES[board.stones[stone], stone]
        stone = board.next_stone[stone]
        if stone == first:
            return int(result)


@compiled
def _place(board: Board, point: int) -> None:
    colour = board.mover
    board.stones[point] = colour
    board.ever_held[colour, point] = True
    board.hash ^= _STONE_HASHES[colour, point]
    board.chain[point] = board.next_stone[point] = point
    board.liberties[point] = 0
    for beside in neighbours(board.width, point):
        if board.stones[beside] == EMPTY:
            board.liberties[point] += 1
        elif board.stones[beside] != WALL:
            board.liberties[board.chain[beside]] -= 1
    for beside in neighbours(board.width, point):
        if board.stones[beside] == colour and board.chain[beside] != board.chain[point]:
            _join(board, point, beside)
        elif board.stones[beside] == opponent(colour) and not board.liberties[board.chain[beside]]:
            _capture(board, beside)


@compiled
def _join(board: Board, first: int, into: int) -> None:
    board.liberties[board.chain[into]] += board.liberties[board.chain[first]]
    stone = first
    while board.chain[stone] != board.chain[into]:
        board.chain[stone] = board.chain[into]
        stone = board.next_stone[stone]
    after_first = board.next_stone[first]
    board.next_stone[first] = board.next_stone[into]
    board.next_stone[into] = after_first


@compiled
def _capture(board: Board, first: int) -> None:
    board.hash ^= _chain_hash(board, first)
    stone = first
    while board.stones[stone] != EMPTY:
        board.stones[stone] = EMPTY
        for beside in neighbours(board.width, stone):
            if board.stones[beside] == board.mover:
                board.liberties[board.chain[beside]] += 1
        stone = board.next_stone[stone]

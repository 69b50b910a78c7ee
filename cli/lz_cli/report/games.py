"""Sample games, as the changes that each move makes to the board."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from sgfmill.boards import Board

from lz_api.protocol.replay_pb2 import Game
from lz_api.schema import Json
from lz_workloads.formats.records import BadRecord, parse, unseal
from lz_workloads.formats.sgf import result_of


def replayed(records: Iterable[bytes]) -> list[Json]:
    games = []
    for content in records:
        with suppress(BadRecord):
            game = unseal(parse(content))
            title = f"Generation {game.generation}: {result_of(game)}"
            games.append({"title": title, "size": game.board_size, "moves": list(_changes(game))})
    return games


def _changes(game: Game) -> Iterator[list[int]]:
    """The point that is played and then those that are captured. A pass has none."""
    size = game.board_size
    board, stones = Board(size), set[int]()
    for turn, move in enumerate(game.moves):
        if move == size * size:
            yield []
            continue
        board.play(*divmod(move, size), "bw"[turn % 2])
        captured = {point for point in stones if not board.get(*divmod(point, size))}
        stones = (stones - captured) | {move}
        yield [move, *sorted(captured)]

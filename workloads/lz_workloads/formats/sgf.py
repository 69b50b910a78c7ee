"""Games as SGF."""

from collections.abc import Iterable

from sgfmill import sgf

from lz_api import __version__
from lz_api.protocol.replay_pb2 import Game


def result_text(black_lead: float) -> str:
    """As SGF and GTP write it."""
    return f"{'B' if black_lead > 0 else 'W'}+{abs(black_lead):g}" if black_lead else "0"


def result_of(game: Game) -> str:
    resignation = "B+R" if len(game.moves) % 2 else "W+R"
    return resignation if game.resigned else result_text(game.black_lead)


def to_sgf(game: Game) -> bytes:
    player = f"generation {game.generation}"
    facts = {"PB": player, "PW": player, "RE": result_of(game)}
    return game_as_sgf(game.board_size, game.komi, game.moves, facts)


def game_as_sgf(size: int, komi: float, moves: Iterable[int], facts: dict[str, str]) -> bytes:
    record = sgf.Sgf_game(size)
    for turn, move in enumerate(moves):
        point = None if move == size * size else divmod(move, size)
        record.extend_main_sequence().set_move("bw"[turn % 2], point)
    ours = {"KM": komi, "RU": "Chinese", "AP": ("lz-operator", __version__)}
    for name, value in (ours | facts).items():
        record.get_root().set(name, value)
    content: bytes = record.serialise()
    return content

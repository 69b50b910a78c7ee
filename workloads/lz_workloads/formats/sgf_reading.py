"""The main lines of SGF files, as other programs really write them.

sgfmill gives up on a whole collection at one bad game, and knows no UTF-16.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

Node = dict[str, list[str]]

_TOKEN = re.compile(r"[();]|([A-Za-z]++)((?:\s*+\[(?:[^\]\\]++|\\.?)*+\]?)*+)", re.DOTALL)
_VALUE = re.compile(r"\[((?:[^\]\\]++|\\.)*+)\]", re.DOTALL)
_GAME_START = re.compile(r"\(\s*(?:;|[A-Z]{1,2}\[)")
_CHARSET = re.compile(rb"CA\[\s*([-\w]{1,40})\s*\]")
_WANTED = {"B", "W", "AB", "AW", "AE", "PL", "SZ", "GM", "KM", "HA", "RE"}
_LINES = {letter: at for at, letter in enumerate("abcdefghijklmnopqrs")}
BLACK, WHITE = 0, 1


class BadGame(Exception):
    """Its message is the reason, and the same for all games with that fault."""


class SgfGame(NamedTuple):
    size: int
    komi: float | None
    handicap: int
    setup: dict[int, int]  # colours by point
    moves: list[tuple[int, int]]  # colour and move
    first_mover: int
    result: int | None  # for Black: 1, 0 or -1


def games_in(content: bytes) -> Iterator[SgfGame | BadGame]:
    text, at = _as_text(content), 0
    while start := _GAME_START.search(text, at):
        nodes, at, is_whole = _main_line(text, start.start())
        try:
            yield _game(nodes) if is_whole else BadGame("it is cut short")
        except BadGame as fault:
            yield fault


def _as_text(content: bytes) -> str:
    """Only the structure matters, but a byte of a name in some charsets looks like a bracket."""
    charset = "latin-1"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        charset = "utf-16"
    elif declared := _CHARSET.search(content):
        with suppress(LookupError, UnicodeError):
            charset = (
                declared[1].decode() if b"(;".decode(declared[1].decode()) == "(;" else charset
            )
    return content.decode(charset, errors="replace")


def _main_line(text: str, start: int) -> tuple[list[Node], int, bool]:
    """And where the game ends, and whether it does."""
    nodes, depth, is_main = [Node()], 0, True
    for token in _TOKEN.finditer(text, start):
        if name := token[1]:
            if not name.isupper():  # FF[3] spells names out, as in AddBlack
                name = "".join(filter(str.isupper, name))
            if is_main and name in _WANTED:
                nodes[-1].setdefault(name, []).extend(_VALUE.findall(token[2]))
        elif token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth, is_main = depth - 1, False
            if not depth:
                return nodes, token.end(), True
        elif nodes[-1]:
            nodes.append(Node())
    return nodes, len(text), False


def _game(nodes: list[Node]) -> SgfGame:
    facts = {
        name: values[0].strip() for node in nodes[::-1] for name, values in node.items() if values
    }
    if facts.get("GM", "1") not in ("1", ""):
        raise BadGame("it is not a game of Go")
    lines = re.fullmatch(r"([0-9]{1,2})(:\1)?", facts.get("SZ") or "19")
    if not lines or not 5 <= (size := int(lines[1])) <= 19:
        raise BadGame("its board is not a square of 5 to 19 lines")
    setup, moves = dict[int, int](), list[tuple[int, int]]()
    for node in nodes:
        if not node.keys().isdisjoint(("AB", "AW", "AE")):
            if moves:
                break  # the rest is a diagram
            for name, colour in (("AB", BLACK), ("AW", WHITE)):
                setup |= dict.fromkeys(_points(node.get(name, []), size), colour)
            for point in _points(node.get("AE", []), size):
                setup.pop(point, None)
        for name, colour in (("B", BLACK), ("W", WHITE)):
            if node.get(name):
                moves.append((colour, _move(node[name][0], size)))
    handicap = int(facts["HA"]) if re.fullmatch("[2-9]|[1-9][0-9]", facts.get("HA", "")) else 0
    is_whites_turn = facts.get("PL", "W" if handicap and setup else "B").upper() in ("W", "2")
    first_mover = moves[0][0] if moves else int(is_whites_turn)
    komi, result = _komi(facts.get("KM", "")), _result(facts.get("RE", ""))
    return SgfGame(size, komi, handicap, setup, moves, first_mover, result)


def _move(text: str, size: int) -> int:
    text = text.strip().lower()
    if text in ("", "tt", "pass"):
        return size * size
    x, y = (_LINES.get(letter, size) for letter in text) if len(text) == 2 else (size, size)
    if x >= size or y >= size:
        raise BadGame("it has a point that is not on the board")
    return (size - 1 - y) * size + x


def _points(values: list[str], size: int) -> Iterator[int]:
    """A value is a point, or two corners of a rectangle."""
    for value in dict.fromkeys(values):
        first, _, last = value.partition(":")
        corners = [_move(first, size), _move(last or first, size)]
        if size * size not in corners:
            rows, columns = zip(*(divmod(corner, size) for corner in corners), strict=True)
            for y in range(min(rows), max(rows) + 1):
                yield from range(y * size + min(columns), y * size + max(columns) + 1)


def _komi(text: str) -> float | None:
    """Fox writes 375 for 3.75 stones, which is no number of points."""
    is_plain = re.fullmatch(r"[-+]?[0-9]{1,2}([.][0-9]*)?", text)
    return float(text) if is_plain else None


def _result(text: str) -> int | None:
    """A win on time or by forfeit says nothing of the board."""
    if won := re.match(r"(?i)(b|w)[a-z]*\s*\+\s*([tf]?)", text):
        return None if won[2] else 1 if won[1] in "Bb" else -1
    return 0 if text.lower() in ("0", "draw", "jigo") else None

"""A player's clock, and how much of it a move may take."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from lz_workloads.search.one_tree import Standing

LONGEST_SHARE = 3  # of the usual time, for a position that stays unclear
MOST_OF_MAIN_TIME = 0.25  # for one move, where no overtime follows
USUAL_SHARE_OF_A_PERIOD = 0.7
CLOSE_SHARE = 0.6  # of the leader's visits, at which the next move is still a rival


class Allowance(NamedTuple):
    usual: float
    most: float

    def is_spent(self, seconds: float, visits_per_second: float, standing: Standing) -> bool:
        if seconds >= self.most or not standing.has_a_choice:
            return True
        first, second = standing.most_visits, standing.next_most_visits
        if standing.is_disputed or second > CLOSE_SHARE * first:
            return False
        return first - second > (self.usual - seconds) * visits_per_second  # it cannot be caught


@dataclass(frozen=True)
class Clock:
    """Canadian overtime has a period for several stones. Byo-yomi is that with one stone."""

    main: float
    period: float = 0
    stones: int = 1
    counts_periods: bool = False  # `time_left` then gives periods, and not stones
    overtime: tuple[float, int] | None = None  # seconds and stones left of this period

    def told(self, seconds: float, stones: int) -> "Clock":
        if not stones:
            return replace(self, main=seconds, overtime=None)
        return replace(self, main=0, overtime=(seconds, 1 if self.counts_periods else stones))

    def after(self, seconds: float) -> "Clock":
        """Of a move of ours, for clients that never say what is left."""
        if seconds <= self.main or not self.period:
            return replace(self, main=max(0, self.main - seconds))
        left, stones = self.overtime or (self.period, self.stones)
        rest = (left - seconds + self.main, stones - 1) if stones > 1 else None
        return replace(self, main=0, overtime=rest)

    def allowance(self, moves_left: float, lag: float) -> Allowance:
        left, stones = self.overtime or (self.period, self.stones)
        for_a_stone = left / stones
        usual = self.main / moves_left + USUAL_SHARE_OF_A_PERIOD * for_a_stone
        main = self.main if self.period else MOST_OF_MAIN_TIME * self.main
        # Later stones of a period keep at least half of their share.
        of_the_period = min(left - (stones - 1) * for_a_stone / 2, 1.5 * for_a_stone)
        most = min(LONGEST_SHARE * usual, main + of_the_period) - lag
        return Allowance(min(usual - lag, most), most)

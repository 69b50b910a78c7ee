import pytest

from lz_workloads.gtp.clock import Allowance, Clock
from lz_workloads.search.one_tree import Standing


@pytest.mark.parametrize("is_told", [False, True])
@pytest.mark.parametrize(
    "clock", [Clock(60), Clock(0, 5), Clock(30, 5, counts_periods=True), Clock(10, 60, 25)]
)
def test_a_player_who_always_takes_the_most_never_runs_out_and_uses_its_time(clock, is_told):
    full, main, left, stones, spent = clock, clock.main, clock.period, clock.stones, 0
    for _ in range(150):
        seconds = max(0, clock.allowance(moves_left=90, lag=0.01).most) + 0.01
        overtime, main, spent = max(0, seconds - main), max(0, main - seconds), spent + seconds
        if overtime:
            left, stones = left - overtime, stones - 1
            assert left >= -1e-9
            left, stones = (left, stones) if stones else (full.period, full.stones)
        told = (main, 0) if main else (left, stones)
        clock = clock.told(*told) if is_told else clock.after(seconds)
    assert spent > 0.8 * (full.main + 150 * full.period / full.stones)


@pytest.mark.parametrize(
    ("standing", "stops_at"),
    [
        (Standing(0, 10, 0, False, False), 0),
        (Standing(0, 900, 10, True, False), 2),
        (Standing(0, 300, 150, True, False), 9),
        (Standing(0, 300, 250, True, False), 30),
        (Standing(0, 300, 100, True, True), 30),
    ],
    ids=["forced", "obvious", "usual", "close", "disputed"],
)
def test_an_unclear_position_gets_more_time_and_an_obvious_one_less(standing, stops_at):
    allowance = Allowance(usual=10, most=30)
    assert next(s for s in range(99) if allowance.is_spent(s, 100, standing)) == stops_at

"""Elo ratings from results, and a test of when a match has gone on for long enough."""

import math
import statistics
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

ELO_PER_NAT = 400 / math.log(10)
Z_95 = 1.96
# Each pairing gets one draw that was never played, or a clean sweep would be worth infinite Elo.
PRIOR_DRAWS = 1
# Holds a player with no path of games to the anchor at its rating, with a vast error.
TETHER = 1e-4
SEQUENTIAL_ERROR_RATE = 0.05
SEQUENTIAL_BOUND = math.log((1 - SEQUENTIAL_ERROR_RATE) / SEQUENTIAL_ERROR_RATE)


class Rating(NamedTuple):
    elo: float
    error: float  # half the width of the 95% interval, against the anchor


def fit[Player: Hashable](
    results: Iterable[tuple[Player, Player, float, int]], anchor: Player, is_outsider: bool = False
) -> dict[Player, Rating]:
    """The likeliest ratings, by Newton's method, with the anchor at 0.

    A result is two players, the first one's points, and the number of games. An anchor that is an
    outsider may be thousands of Elo from the rest, so its pairings get no prior draw. It has to
    have both won and lost points.
    """
    results = list(results)
    players = dict.fromkeys([anchor, *(player for result in results for player in result[:2])])
    place = {player: index for index, player in enumerate(players)}
    points = np.zeros((len(place), len(place)))
    for first, second, won, games in results:
        points[place[first], place[second]] += won
        points[place[second], place[first]] += games - won
    drawn = points[1:, 1:] if is_outsider else points
    drawn += PRIOR_DRAWS / 2 * (drawn + drawn.T > 0)
    met, strengths = points + points.T, np.zeros(len(place))
    for _ in range(500):
        expected = (1 + np.tanh((strengths[:, np.newaxis] - strengths) / 2)) / 2
        slope = (points - met * expected).sum(axis=1) - TETHER * strengths
        weights = met * expected * expected.T
        covariance = np.linalg.inv((np.diag(weights.sum(axis=1) + TETHER) - weights)[1:, 1:])
        step = covariance @ slope[1:]
        strengths[1:] += step / np.abs(step).max(initial=1)  # a longer one could overshoot
        if np.abs(step).max(initial=0) < 1e-4:
            break
    errors = Z_95 * np.sqrt([0, *covariance.diagonal()])
    return {
        player: Rating(float(ELO_PER_NAT * strengths[index]), float(ELO_PER_NAT * errors[index]))
        for player, index in place.items()
    }


def log_likelihood_ratio(scores: Sequence[float], low_elo: float, high_elo: float) -> float:
    """Wald's test. Past ±SEQUENTIAL_BOUND, it has decided for the high or for the low lead.

    A score is the share of the points from both games of an opening, so an opening that favours one
    colour adds no noise.
    """
    low, high = ((1 + math.tanh(elo / ELO_PER_NAT / 2)) / 2 for elo in (low_elo, high_elo))
    # One sweep each way keeps the first few scores from seeming free of chance.
    variance = statistics.pvariance([0, 1, *scores])
    return (high - low) * (2 * sum(scores) - len(scores) * (low + high)) / (2 * variance)

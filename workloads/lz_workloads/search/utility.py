"""What the end of a game is worth."""

import numpy as np

from lz_workloads.jit import compiled

# Self-play rewards the margin too, so that a decided game still has better and worse moves.
MARGIN_SHARE = 0.15


@compiled
def utility(lead: float, size: int, margin_share: float) -> float:
    """From -1 to 1, for the player who ends `lead` points ahead."""
    return float((1 - margin_share) * np.sign(lead) + margin_share * np.tanh(lead * 0.6 / size))


@compiled
def uncounted_utility(result: int, size: int) -> float:
    """Self-play's, for a game that was won, drawn or lost by an unknown margin."""
    return utility(float(result * size), size, MARGIN_SHARE)

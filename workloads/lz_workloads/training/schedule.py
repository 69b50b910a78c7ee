"""The learning rate over a run."""

import math

from lz_api.recipe import FALL_BEGINS

WARM_UP_STEPS = 50
# At a steady rate, the steps' noise ends a long run's progress. So after these the rate sinks.
EARLY_STEPS = 4000
FINAL_SHARE = 0.05


def rate_share(step: int, share_done: float, earlier_steps: int = 0) -> float:
    """Of the highest rate: a short rise, a plateau that sinks, and a fall to the run's end."""
    rise = (step + 1) / WARM_UP_STEPS
    plateau = math.sqrt(EARLY_STEPS / max(earlier_steps + step, EARLY_STEPS))
    fall = max(FINAL_SHARE, (1 - share_done) / (1 - FALL_BEGINS))
    return plateau * min(1.0, rise, fall)

"""What the operator, the roles and the command line agree on."""

from typing import Literal

__version__ = "0.2.0"

GROUP = "lz-operator.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
KIND = "GoTrainingRun"
PLURAL = "gotrainingruns"
MOST_VISITS = 100_000  # for a move in a match or over GTP

Role = Literal["replay", "selfplay", "training", "evaluation"]


class UserError(Exception):
    """A problem that the user can put right. It is shown as its message, with no traceback."""

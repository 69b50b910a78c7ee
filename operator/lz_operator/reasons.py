"""Every reason that the operator itself gives in a condition or an event."""

from enum import StrEnum
from typing import NamedTuple


class Reason(StrEnum):
    STARTING = "Starting"
    WAITING_FOR_GAMES = "WaitingForGames"
    TRAINING = "Training"
    STOPPING = "Stopping"
    SUSPENDED = "Suspended"
    STOP_RULE_MET = "StopRuleMet"
    TRAINER_STARTED = "TrainerStarted"
    TRAINER_DISRUPTED = "TrainerDisrupted"
    TRAINER_RELEASED = "TrainerReleased"
    RESTING = "Resting"
    SCALED = "Scaled"
    QUEUED = "Queued"
    ACCELERATOR_BACK = "AcceleratorBack"
    REPAIRED = "Repaired"

    # From here on, events are warnings.
    INVALID_SPEC = "InvalidSpec"
    VOLUME_OF_ANOTHER_RUN = "VolumeOfAnotherRun"
    NO_SUPPORTED_ACCELERATOR = "NoSupportedAccelerator"
    UNPRICED = "Unpriced"
    CHILD_REFUSED = "ChildRefused"
    POD_REFUSED = "PodRefused"
    QUOTA_EXCEEDED = "QuotaExceeded"
    UNSCHEDULABLE = "Unschedulable"
    UNBOUND_CLAIM = "UnboundClaim"
    IMAGE_PULL_FAILED = "ImagePullFailed"
    CONFIG_MISSING = "ConfigMissing"
    OUT_OF_MEMORY = "OutOfMemory"
    CRASHING = "Crashing"
    NO_PROGRESS = "NoProgress"
    SPARE_ACCELERATOR = "SpareAccelerator"
    STORE_UNREACHABLE = "StoreUnreachable"
    STORE_LOST = "StoreLost"
    SHARD_DOWN = "ShardDown"
    VOLUME_FULL = "VolumeFull"
    BACKUP_FAILING = "BackupFailing"
    IMPORT_FAILED = "ImportFailed"
    IMAGE_TOO_OLD = "ImageTooOld"
    RESTORED = "Restored"
    GAMES_REFUSED = "GamesRefused"
    GAMES_LOST = "GamesLost"
    FILE_DAMAGED = "FileDamaged"
    TRAINER_FAILED = "TrainerFailed"
    TOO_MANY_FAILURES = "TooManyFailures"
    ROLLED_BACK = "RolledBack"
    PROMOTION_FORCED = "PromotionForced"

    @property
    def is_warning(self) -> bool:
        order = list(Reason)
        return order.index(self) >= order.index(Reason.INVALID_SPEC)


ALARM_REASONS = {
    "rollbacks": Reason.ROLLED_BACK,
    "forced_promotions": Reason.PROMOTION_FORCED,
    "refused_records": Reason.GAMES_REFUSED,
    "lost_games": Reason.GAMES_LOST,
    "damaged_files": Reason.FILE_DAMAGED,
    "restores": Reason.RESTORED,
}


class Notice(NamedTuple):
    reason: Reason
    message: str

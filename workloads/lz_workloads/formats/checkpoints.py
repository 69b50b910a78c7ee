"""A checkpoint is one safetensors file: tensors only, so nothing is ever unpickled."""

import numpy as np
import safetensors.numpy

from lz_api import UserError

FORMAT_VERSION = 2
ADDED_IN_FORMAT_2 = {"is_tied": 1, "earlier_steps": 0, "imported_samples": 0}


def require_a_known_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise UserError(f"the checkpoint has format {version}; upgrade lz-operator to read it")


def forked(content: bytes, seed: int) -> tuple[bytes, list[int], int]:
    """The same learner at a new run's step 0, with its `shape` and `imported_samples`."""
    tensors = {k: np.array(v) for k, v in ADDED_IN_FORMAT_2.items()} | safetensors.numpy.load(
        content
    )
    require_a_known_format(int(tensors["format"]))
    imported = tensors["imported_samples"]
    changes = {
        "format": FORMAT_VERSION,
        "earlier_steps": tensors["earlier_steps"] + tensors["step"],
        "step": 0,
        "samples": imported,
        "rollbacks": 0,
        "seed": seed,
        "share_done": 0.0,
    }
    tensors |= {name: np.array(value) for name, value in changes.items()}
    return safetensors.numpy.save(tensors), tensors["shape"].tolist(), int(imported)

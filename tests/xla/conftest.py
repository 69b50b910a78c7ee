"""These run in an environment of their own, on XLA's CPU backend."""

import os

import pytest

from tests.workloads.conftest import records, rig  # noqa: F401
from tests.workloads.training.conftest import finite_patience  # noqa: F401

os.environ |= {
    "PJRT_DEVICE": "CPU",
    "CPU_NUM_DEVICES": "4",
    "TPU_SKIP_MDS_QUERY": "1",  # or torch_xla calls the cloud's metadata address
    "XLA_FLAGS": "--xla_backend_optimization_level=0",  # compiles in a fraction of the time
}


@pytest.fixture(autouse=True)
def through_xla(monkeypatch):
    monkeypatch.setenv("LZ_XLA", "1")

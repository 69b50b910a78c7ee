from tests.workloads.conftest import records, rig

__all__ = ["records", "rig"]

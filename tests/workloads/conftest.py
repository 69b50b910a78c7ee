import pytest

from lz_workloads.formats.records import seal
from lz_workloads.local.run import private_address
from tests.workloads.boards import played_games
from tests.workloads.rig import Rig


@pytest.fixture
def rig(tmp_path):
    with private_address() as address:
        yield Rig(tmp_path / "store", address)


@pytest.fixture(scope="session")
def records():
    return [seal(game) for game in played_games(400)]

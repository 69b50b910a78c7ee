import pytest

from lz_api import UserError, manifest
from lz_api.sweep import swept
from tests.support import ROOT
from tests.support import manifest as document


def names(*sweeps, **spec):
    return [manifest.validate(run).metadata.name for run in swept(document(**spec), sweeps)]


def test_each_combination_gets_a_name_labels_and_a_backup_folder_of_its_own():
    sweeps = ["network={blocks: 2, filters: 16},{blocks: 4}", "spec.training.learningRate=0.01,1"]
    runs = swept(document(replay={"backup": {"url": "s3://a/b/"}}), sweeps)
    assert names(*sweeps) == ["test-2-16-0p01", "test-2-16-1", "test-4-0p01", "test-4-1"]
    assert runs[2]["metadata"]["labels"] == {
        "lz-operator.dev/sweep": "test",
        "sweep.lz-operator.dev/network": "4",
        "sweep.lz-operator.dev/training.learningRate": "0.01",
    }
    assert runs[3]["spec"]["replay"]["backup"]["url"] == "s3://a/b/test-4-1"
    assert runs[3]["spec"]["network"] == {"blocks": 4}


@pytest.mark.parametrize("sweep", [f"image=a/{'b' * 40},c", "seed=1,1", "selfPlay.puct={},null"])
def test_values_that_make_no_names_give_way_to_numbers(sweep):
    assert names(sweep) == ["test-1", "test-2"]


@pytest.mark.parametrize(
    ("sweeps", "cause"),
    [
        (["seed"], "expected PATH=A,B"),
        (["seed=1", "spec.seed=2"], "twice"),
        (["game.boardSize=9,21"], "spec.game.boardSize"),
        ([f"{field}={str(list(range(99)))[1:-1]}" for field in "abcdefgh"], "the limit is 256"),
    ],
)
def test_a_bad_sweep_is_refused_whole(sweeps, cause):
    with pytest.raises(UserError, match=cause):
        names(*sweeps)


@pytest.mark.parametrize("preset", sorted(ROOT.glob("examples/presets/*")), ids=lambda p: p.stem)
def test_each_preset_changes_a_run(preset):
    assert manifest.load([ROOT / "run.yaml", preset]) != manifest.load([ROOT / "run.yaml"])

import json

import pytest

from tests.support import lz, manifest

ONE_CORE = {"resources": {"requests": {"cpu": 1, "memory": "1Gi"}}}
SPEC = {
    "network": {"blocks": 4, "filters": 32},
    "selfPlay": {"replicas": 2, "simulations": 10, **ONE_CORE},
    "training": {"batchSize": 100, **ONE_CORE},
    "replay": ONE_CORE,
    "evaluation": {"share": 0},
    "prices": {"cpu": 1, "memory": 0, "storage": 0},
}
BENCH = {"boardSize": 9, "blocks": 4, "filters": 32, "threads": 1}
BENCHES = {"play": {"evaluationsPerSecond": 1000}, "train": {"positionsPerSecond": 500}}


@pytest.fixture
def estimate(tmp_path):
    def run(*changes, as_json=True):
        options = [f"--from={name}" for name in BENCHES] + [f"--set={each}" for each in changes]
        printed = lz("estimate", "run", *options, *["--json"] * as_json, cwd=tmp_path).stdout
        return json.loads(printed) if as_json else printed

    (tmp_path / "run").write_text(json.dumps(manifest(**SPEC)))
    for name, speed in BENCHES.items():
        (tmp_path / name).write_text(json.dumps(BENCH | speed))
    return run


@pytest.mark.parametrize(
    ("changes", "rule", "seconds"),
    [
        (["stopWhen={steps: 18000, duration: 2h}"], "steps", 3600),
        (["stopWhen.steps=7200", "training.sampleReuse=1"], "steps", 3600),
        (["stopWhen={steps: 18000, cost: 2}"], "cost", 1800 - 45),
    ],
)
def test_the_slower_role_sets_the_time_to_the_first_rule(estimate, changes, rule, seconds):
    (trainer,) = estimate(*changes)["trainers"]
    assert (trainer["perHour"], trainer["perDay"], trainer["stopRule"]) == (4, 96, rule)
    assert (trainer["seconds"], trainer["cost"]) == pytest.approx((seconds, seconds / 900))


def test_a_network_that_grows_slows_the_run_unless_it_comes_too_late(estimate):
    def seconds(samples):
        growth = f"training.growth=[{{samples: {samples}, blocks: 8, filters: 32}}]"
        return estimate("stopWhen.steps=18000", growth)["trainers"][0]["seconds"]

    assert seconds(10**6) == pytest.approx(3600) and 6000 < seconds(10**5) < 7200


def test_it_says_what_is_measured_assumed_or_unpriced(estimate):
    spares = "training.accelerators=[{type: gpu, model: nvidia-l4, spot: true}, {type: gpu}]"
    result = estimate(spares, "game.boardSize=19")
    assert [each["trainerPerHour"] for each in result["trainers"]] == [1.223, None]
    assert [figure["basis"] for figure in result["figures"][:2]] == ["assumed", "scaled"]
    assert "No price is known for gpu" in estimate(spares, as_json=False)
    assert "2,000 evaluations a second: measured from play" in estimate(as_json=False)


@pytest.mark.parametrize(
    ("change", "bases"),
    [
        ("seed=1", ["measured", "measured"]),
        ("game.boardSize=19", ["scaled", "scaled"]),
        ("training.accelerators=[{type: gpu}]", ["assumed", "measured"]),
    ],
)
def test_an_earlier_run_counts_only_for_its_own_board_and_hardware(
    estimate, tmp_path, change, bases
):
    counts = dict.fromkeys(["step", "games", "positions", "evaluations", "evaluationsPerCore"], 9)
    trainer = {"trainerCapacity": 9, "trainerHardware": {"cpu": 1}}
    (tmp_path / "train").write_text(
        json.dumps({"boardSize": 9, "network": "4x32"} | counts | trainer)
    )
    assert [figure["basis"] for figure in estimate(change)["figures"][:2]] == bases

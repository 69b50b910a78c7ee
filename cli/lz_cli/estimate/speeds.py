"""How fast a run's hardware is: from benchmarks or an earlier run, and failing those by a guess."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, ValidationError

from lz_api import UserError, manifest
from lz_api.pricing import Holding, Usage
from lz_api.schema import Json, Record
from lz_api.spec import Spec
lazy from lz_workloads.local.folder import RunFolder

Work = Literal["selfplay", "training"]
Basis = Literal["measured", "scaled", "assumed"]
Positive = Annotated[float, Field(gt=0, le=1e18)]
Size = Annotated[int, Field(gt=0, le=10**6)]

# Operations of a forward pass that a cloud's core, or an accelerator, gets through in a second.
ASSUMED = {
    ("selfplay", "core"): 100e9,
    ("training", "core"): 25e9,
    ("selfplay", "device"): 20e12,
    ("training", "device"): 5e12,
}
CPU, ANY_DEVICE = "cpu", "*"
MOST_EVALUATIONS_PER_CORE = 50_000  # the search's limit, however fast the network is
TRAINED_MOVES_PER_POINT = 0.32


class Shape(NamedTuple):
    board_size: int
    blocks: int
    filters: int

    @property
    def operations(self) -> float:
        return 18 * self.board_size**2 * self.filters * (18 + 2 * self.blocks * self.filters)


class Figure(NamedTuple):
    value: float
    basis: Basis
    source: str


class _Timing(NamedTuple):
    work: Work
    hardware: str
    units: int
    per_second: float
    shape: Shape
    source: str


class _Bench(Record):
    board_size: Size
    blocks: Size
    filters: Size
    threads: Size
    device: Literal["cpu", "cuda"] = "cpu"
    evaluations_per_second: Positive | None = None
    positions_per_second: Positive | None = None


class _EarlierRun(Record):
    board_size: Size
    network: Annotated[str, Field(pattern="^[1-9][0-9]{0,3}x[1-9][0-9]{0,3}$")]
    games: Positive
    positions: Positive
    imported_games: float = 0
    imported_positions: float = 0
    evaluations: Positive
    evaluations_per_core: Positive
    trainer_capacity: Positive
    trainer_hardware: Annotated[dict[str, Size], Field(min_length=1, max_length=1)]


class Speeds:
    def __init__(self, spec: Spec, sources: Sequence[Path]) -> None:
        self._spec, self._timings = spec, list[_Timing]()
        trained = 1 if spec.self_play.puct else TRAINED_MOVES_PER_POINT
        self.positions_per_game = Figure(trained * spec.game.board_size**2, "assumed", "")
        self.evaluations_per_position = Figure(spec.self_play.simulations, "assumed", "")
        for path in sources:
            document = _document(path)
            try:
                take = (
                    self._take_a_run
                    if "games" in document and "step" in document
                    else self._take_a_bench
                )
                take(document, str(path))
            except ValidationError as error:
                problem = error.errors()[0]
                raise UserError(
                    f"{path} is not from lz bench selfplay or training, or of a run that has "
                    f"trained: {problem['loc'][0]}: {problem['msg'].lower()}"
                ) from None

    def of(self, work: Work, holding: Holding, shape: Shape) -> Figure:
        """Evaluations or samples a second, over all of its pods."""
        cores = holding.usage.threads
        ((hardware, each),) = (holding.usage.accelerators or {CPU: cores}).items()
        units = each * holding.pods
        for timing in reversed(self._timings):
            is_stood_for = timing.hardware == ANY_DEVICE and hardware != CPU
            if timing.work == work and (timing.hardware == hardware or is_stood_for):
                share = units / timing.units * timing.shape.operations / shape.operations
                is_alike = timing.shape == shape and timing.units == (
                    each if work == "selfplay" else units
                )
                basis: Basis = "measured" if is_alike else "scaled"
                return Figure(timing.per_second * share, basis, timing.source)
        speed = ASSUMED[work, "core" if hardware == CPU else "device"] * units / shape.operations
        return Figure(min(speed, MOST_EVALUATIONS_PER_CORE * cores * holding.pods), "assumed", "")

    def _take_a_bench(self, document: Json, source: str) -> None:
        bench = _Bench.model_validate(document)
        if not (speed := bench.evaluations_per_second or bench.positions_per_second):
            raise UserError(f"{source} has neither evaluationsPerSecond nor positionsPerSecond")
        work: Work = "selfplay" if bench.evaluations_per_second else "training"
        shape = Shape(bench.board_size, bench.blocks, bench.filters)
        if bench.device == "cuda":
            source += ", if its GPU is the one that the run gets"
            self._timings.append(_Timing(work, ANY_DEVICE, 1, speed, shape, source))
        else:
            self._timings.append(_Timing(work, CPU, bench.threads, speed, shape, source))

    def _take_a_run(self, document: Json, source: str) -> None:
        run, size = _EarlierRun.model_validate(document), self._spec.game.board_size
        shape = Shape(run.board_size, *map(int, run.network.split("x")))
        ((hardware, units),) = run.trainer_hardware.items()
        self._timings.append(
            _Timing("training", hardware, units, run.trainer_capacity, shape, source)
        )
        # Its workers' hardware is not on record, so it is taken to be this manifest's.
        play, source = self._spec.self_play, f"{source}, if its self-play was set up as this one's"
        usage = Usage.on(play.accelerator, play.resources)
        if hardware != CPU or not usage.accelerators:
            ((hardware, units),) = (usage.accelerators or {CPU: usage.threads}).items()
            speed = run.evaluations_per_core * usage.threads
            self._timings.append(_Timing("selfplay", hardware, units, speed, shape, source))
        basis: Basis = "measured" if shape.board_size == size else "scaled"
        positions = max(1, run.positions - run.imported_positions)
        length = positions / max(1, run.games - run.imported_games) * (size / shape.board_size) ** 2
        self.positions_per_game = Figure(length, basis, source)
        self.evaluations_per_position = Figure(run.evaluations / positions, basis, source)


def _document(path: Path) -> Json:
    if not path.is_dir():
        return manifest.read(path, "benchmark or status")
    return RunFolder(path).status()

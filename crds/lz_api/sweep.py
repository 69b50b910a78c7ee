"""One manifest for each combination of some fields' values, each with a name and labels."""

import json
import math
import re
from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Any

from lz_api import GROUP, UserError, manifest
from lz_api.schema import Json, merged

SWEEP_LABEL = f"{GROUP}/sweep"
MOST_RUNS = 256
LONGEST_NAME, LONGEST_LABEL = 40, 63


def swept(document: Json, sweeps: Sequence[str]) -> list[Json]:
    """Each sweep is PATH=A,B, where the values are YAML."""
    if not sweeps:
        return [document]
    axes = dict(map(_axis, sweeps))
    if len(axes) < len(sweeps):
        raise UserError("--sweep names one field twice; list all its values in one")
    if (count := math.prod(map(len, axes.values()))) > MOST_RUNS:
        raise UserError(f"the sweep has {count:,} runs, and the limit is {MOST_RUNS}")
    combinations = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    runs = [reduce(merged, map(_as_change, each.items()), document) for each in combinations]
    base = manifest.validate(runs[0]).metadata.name
    names = [f"{base}-{_slug(each).replace('.', 'p').lower()}" for each in combinations]
    if (
        len(set(names)) < count
        or max(map(len, names)) > LONGEST_NAME
        or not all(map(_slug, combinations))
    ):
        names = [f"{base[: LONGEST_NAME - 4]}-{number}" for number in range(1, count + 1)]
    return [_named(*each, base) for each in zip(runs, names, combinations, strict=True)]


def _axis(sweep: str) -> tuple[str, list[Any]]:
    path, _, text = sweep.partition("=")
    values = text.strip() and manifest.parse_assignment(f"values=[{text}]")["spec"]["values"]
    if not values:
        raise UserError(f"--sweep {sweep}: expected PATH=A,B, such as network.blocks=4,6")
    return path.strip().removeprefix("spec."), values


def _as_change(choice: tuple[str, Any]) -> Json:
    return manifest.parse_assignment(f"{choice[0]}={json.dumps(choice[1])}")


def _slug(value: Any) -> str:
    if isinstance(value, dict | list):
        return "-".join(
            filter(None, map(_slug, value.values() if isinstance(value, dict) else value))
        )
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return re.sub("[^A-Za-z0-9.]+", "-", re.sub("^-", "m", str(whole))).strip("-.")


def _named(run: Json, name: str, choices: Json, base: str) -> Json:
    labels = {
        f"sweep.{GROUP}/{p}": _slug(v)[:LONGEST_LABEL].strip("-.") for p, v in choices.items()
    }
    run = merged(run, {"metadata": {"name": name, "labels": {SWEEP_LABEL: base, **labels}}})
    if backup := manifest.validate(run).spec.replay.backup:  # a folder in a bucket is one run's
        run = merged(run, _as_change(("replay.backup.url", f"{backup.url.rstrip('/')}/{name}")))
    return run

"""Writes every generated file. A test fails when one of them is out of date."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from prometheus_client.metrics import MetricWrapperBase

from lz_api import crd
from lz_api.metrics import RUN_METRICS
from lz_operator import metrics as operator_metrics
from tools.dashboards import dashboard_files

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "Generated from crds/lz_api by `make generate`. Do not edit."
NOT_UNFOLDED = {"conditions", "affinity", "tolerations", "env", "imagePullSecrets", "accelerator"}
LISTED_ELSEWHERE = {
    f"{role}.pod" for role in ("selfPlay", "selfPlay.pools[]", "replay", "training", "evaluation")
}


class UnaliasedDumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def protocol_modules():
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"--{kind}_out={folder}" for kind in ("python", "grpc_python")]
        outputs += [f"--{kind}_out=quiet:{folder}" for kind in ("mypy", "mypy_grpc")]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs]
        plugins = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(
            [*protoc, "lz_api/protocol/replay.proto", "lz_api/protocol/inference.proto"],
            cwd=ROOT / "crds",
            env=os.environ | plugins,
            check=True,
        )
        return {
            f"crds/{path.relative_to(folder)}": path.read_text()
            for path in Path(folder).rglob("*.py*")
        }


def field_rows(schema, prefix=""):
    for name, field in schema.get("properties", {}).items():
        default, meaning = field.get("default"), field.get("description", "")
        shown = "" if default in (None, {}, []) else f"`{yaml.safe_dump(default).splitlines()[0]}`"
        yield f"| `{prefix}{name}` | {values_of(field)} | {shown} | {meaning} |"
        if name not in NOT_UNFOLDED and f"{prefix}{name}" not in LISTED_ELSEWHERE:
            yield from field_rows(field, f"{prefix}{name}.")
            yield from field_rows(field.get("items", {}), f"{prefix}{name}[].")


def values_of(field):
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    kind = {"object": "mapping", "array": "list"}.get(field.get("type"), field.get("type"))
    if not kind:
        return "integer or string"
    text = kind
    if "minimum" in field:
        text += f" {'above' if field.get('exclusiveMinimum') else 'from'} {field['minimum']:,}"
    if field.get("maximum", 10**15) < 10**15:
        text += f" to {field['maximum']:,}"
    return text


def field_reference():
    heading = ["| Field | Values | Default | Meaning |", "|---|---|---|---|"]
    lines = [
        f"<!-- {NOTICE} -->",
        "# GoTrainingRun reference",
        "",
        "`lz config FILE` prints a manifest with every default filled in, including those that",
        "follow the run. [Manifests](manifests.md) has the syntax, and what an edit does.",
        "Each role's `pod` has the fields of `spec.pod`, and each `accelerator` those of",
        "`training.accelerators[]`.",
        "",
        *["## spec", "", *heading, *field_rows(crd.spec_schema()), ""],
        *["## status", "", *heading, *field_rows(crd.status_schema()), ""],
    ]
    return "\n".join(lines)


def metrics_reference():
    def row(name, kind, labels, meaning):
        return f"| `{name}` | {kind} | {', '.join(labels)} | {meaning} |"

    heading = ["| Metric | Type | Labels | Meaning |", "|---|---|---|---|"]
    own = [each for each in vars(operator_metrics).values() if isinstance(each, MetricWrapperBase)]
    lines = [
        f"<!-- {NOTICE} -->",
        "# Metrics reference",
        "",
        "[Monitoring](monitoring.md) says how to collect these.",
        "",
        "## Of each run",
        "",
        "Each also has the labels `namespace` and `run`, follows the run's status within a few",
        "seconds, and goes away with the run. One that has no value yet is left out.",
        "",
        *heading,
        *(row(m.name, m.kind, m.labels, m.help) for m in RUN_METRICS),
        *["", "## Of the operator", "", "It also has the usual `process_` metrics.", "", *heading],
        *(
            row(
                m._name + "_total" * (m._type == "counter"),
                m._type,
                m._labelnames,
                m._documentation,
            )
            for m in own
        ),
        "",
    ]
    return "\n".join(lines)


def generated_files():
    text = yaml.dump(crd.definition(), Dumper=UnaliasedDumper, sort_keys=False, width=100)
    definition = f"# {NOTICE}\n{text}"
    return {
        "crds/gotrainingrun.yaml": definition,
        # A template, because Helm never upgrades what lies in a chart's crds folder.
        "charts/templates/crd.yaml": "{{- if .Values.crd.install }}\n"
        + definition
        + "{{- end }}\n",
        "docs/spec.md": field_reference(),
        "docs/metrics.md": metrics_reference(),
        **dashboard_files(),
        **protocol_modules(),
    }


if __name__ == "__main__":
    for path, content in generated_files().items():
        (ROOT / path).write_text(content)

"""The dashboards against Grafana's published types. `tests/cluster` runs their queries."""

import json
import subprocess

from tests.support import ROOT

TOOLS = ROOT / ".venv-node/node_modules"
PREAMBLE = """
import type {Dashboard, Panel} from '@grafana/schema';
import type {Options as Stat}
  from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
// JSON has the values of an enum, and not its members.
type Plain<T> = T extends string ? `${T}` : T extends object ? {[K in keyof T]: Plain<T[K]>} : T;
"""


def complaints(folder, dashboards):
    lines = [PREAMBLE]
    for at, dashboard in enumerate(dashboards):
        lines.append(f"const dashboard{at}: Plain<Dashboard> = {json.dumps(dashboard)};")
        options = [panel["options"] for panel in dashboard["panels"] if panel["type"] == "stat"]
        lines.append(f"const stats{at}: Partial<Plain<Stat>>[] = {json.dumps(options)};")
    (folder / "check.ts").write_text("\n".join(lines))
    (folder / "node_modules").symlink_to(TOOLS)
    flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "preserve"]
    command = [TOOLS / ".bin/tsc", *flags, "check.ts"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def dashboards():
    return [json.loads(path.read_text()) for path in sorted(ROOT.glob("charts/dashboards/*"))]


def test_each_dashboard_is_of_grafanas_type(tmp_path):
    assert len(dashboards()) == 4 and complaints(tmp_path, dashboards()) == ""


def test_the_check_catches_a_misspelt_key_and_a_wrong_value(tmp_path):
    first, second, *_ = dashboards()
    first["panels"][0]["gridPoss"] = {}
    second["panels"][0]["options"]["textMode"] = "words"
    found = complaints(tmp_path, [first, second])
    assert "gridPoss" in found and "words" in found

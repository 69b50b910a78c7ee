"""The chart's Grafana dashboards. `make generate` writes them."""

import json
from typing import NamedTuple

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
RUNS = 'namespace=~"$namespace", run=~"$run"'
RUN_NAME = "{{namespace}}/{{run}}"
MONEY = "none"  # prices are in any one currency
SIZES = {"stat": (4, 4), "timeseries": (8, 8), "table": (24, 8)}


class Panel(NamedTuple):
    kind: str
    title: str
    unit: str
    queries: dict  # PromQL, by legend


def of(metric, *labels, where=""):
    """One series a run, whichever replica of the operator serves it."""
    return f"max by ({', '.join(['namespace', 'run', *labels])}) ({metric}{{{RUNS}{where}}})"


def rate(metric, by="namespace, run", times=""):
    return f"sum by ({by}) (rate({metric}{{{RUNS}}}[$__rate_interval])){times}"


def stat(title, unit, query, legend=""):
    return Panel("stat", title, unit, {legend: query})


def graph(title, unit, query, legend=RUN_NAME):
    return Panel("timeseries", title, unit, query if isinstance(query, dict) else {legend: query})


RESTARTS = f"sum by (role, cause) (increase(lz_restarts_total{{{RUNS}}}[1h]))"
ITEMS = of("lz_itemised_cost_total", "role", "resource")
SPENDING = stat("Cost an hour", MONEY, f"sum({of('lz_hourly_cost')})")
SPENT = stat("Spent", MONEY, f"sum({of('lz_cost_total')})")

ALL_RUNS = [
    stat("Running", "short", f"""sum({of("lz_phase", where=', phase="Running"')})"""),
    stat("Not ready", "short", f"sum(1 - {of('lz_ready')})"),
    stat("Games", "short", f"sum({of('lz_games_total')})"),
    stat("Evaluations", "ops", f"sum({of('lz_evaluations_per_second')})"),
    SPENDING,
    SPENT,
    Panel("table", "Phases", "none", {"": f"{of('lz_phase', 'phase')} == 1"}),
    graph("Elo", "none", of("lz_elo")),
    graph("Done", "percentunit", of("lz_done_ratio")),
    graph("Cost an hour", MONEY, of("lz_hourly_cost")),
    graph("Positions played", "ops", of("lz_positions_per_second")),
    graph("Samples trained on", "ops", of("lz_samples_per_second")),
    graph("Restarts in the last hour", "short", RESTARTS, "{{role}}: {{cause}}"),
]
ONE_RUN = [
    stat("Phase", "none", f"{of('lz_phase', 'phase')} == 1", "{{phase}}"),
    stat("Bottleneck", "none", f"{of('lz_bottleneck', 'role')} == 1", "{{role}}"),
    stat("Generation", "none", of("lz_generation")),
    stat("Games", "short", of("lz_games_total")),
    stat("Time left", "s", of("lz_time_left_seconds")),
    SPENT,
    graph(
        "Elo, with its 95% interval",
        "none",
        {
            "Elo": of("lz_elo"),
            "low": f"{of('lz_elo')} - {of('lz_elo_error')}",
            "high": f"{of('lz_elo')} + {of('lz_elo_error')}",
        },
    ),
    *(
        graph(
            f"{head.capitalize()} loss",
            "none",
            {
                "training": of("lz_loss", where=f', head="{head}"'),
                "held out": of("lz_held_out_loss", where=f', head="{head}"'),
            },
        )
        for head in ("policy", "value")
    ),
    graph("Evaluations", "ops", of("lz_evaluations_per_second"), "evaluations"),
    graph(
        "Games and steps",
        "ops",
        {"games": rate("lz_games_total"), "steps": rate("lz_training_steps_total")},
    ),
    graph(
        "Positions",
        "ops",
        {"played": of("lz_positions_per_second"), "trained on": of("lz_samples_per_second")},
    ),
    graph("Sample reuse", "none", of("lz_sample_reuse_ratio"), "samples a position"),
    graph("Trainer's load", "percentunit", of("lz_trainer_load_ratio"), "load"),
    graph("Self-play pods", "short", of("lz_selfplay_replicas"), "pods"),
    graph(
        "Replay fill",
        "percentunit",
        {"window": of("lz_window_fill_ratio"), "volume": of("lz_volume_fill_ratio")},
    ),
    graph("Age of the window", "s", of("lz_window_age_seconds"), "oldest position"),
    graph("Game length", "none", of("lz_game_length_moves"), "moves"),
    graph("Black's wins", "percentunit", of("lz_black_win_ratio"), "share"),
    graph("Restarts in the last hour", "short", RESTARTS, "{{role}}: {{cause}}"),
    graph(
        "Mishaps so far",
        "short",
        {
            "refused games": of("lz_refused_records_total"),
            "lost games": of("lz_lost_games_total"),
            "damaged files": of("lz_damaged_files_total"),
            "rollbacks": of("lz_rollbacks_total"),
        },
    ),
]
COST = [
    SPENT,
    SPENDING,
    stat("Cost a day, at this rate", MONEY, f"24 * sum({of('lz_hourly_cost')})"),
    stat("Budget left", MONEY, f"sum({of('lz_budget_left')})"),
    stat(
        "Volumes so far",
        MONEY,
        f"""sum({of("lz_itemised_cost_total", where=', resource="storage"')})""",
    ),
    stat("Things with no price", "short", f"sum({of('lz_unpriced_resources')})"),
    graph("Spent, by run", MONEY, of("lz_cost_total")),
    graph("Spent, by role", MONEY, f"sum by (role) ({ITEMS})", "{{role}}"),
    graph("Spent, by resource", MONEY, f"sum by (resource) ({ITEMS})", "{{resource}}"),
    graph(
        "Cost an hour, by role",
        MONEY,
        rate("lz_itemised_cost_total", "role", " * 3600"),
        "{{role}}",
    ),
    graph("Cost of a million positions", MONEY, of("lz_cost_per_million_positions")),
    graph("Cost of an Elo point", MONEY, of("lz_cost_per_elo")),
]
POD = 'namespace=~"$namespace"'
OURS = f"and on (job, instance) lz_operator_leader{{{POD}}}"
OPERATOR = [
    stat("Leaders", "short", f"sum(lz_operator_leader{{{POD}}})"),
    stat("Replicas", "short", f"count(lz_operator_leader{{{POD}}})"),
    stat("Runs", "short", f"sum(lz_operator_runs{{{POD}}})"),
    stat("Stalest watch", "s", f"max(lz_operator_watch_age_seconds{{{POD}}})"),
    stat("Up for", "s", f"min(time() - process_start_time_seconds {OURS})"),
    stat(
        "Errors in the last hour",
        "short",
        f"sum(increase(lz_operator_reconcile_errors_total{{{POD}}}[1h]))",
    ),
    graph(
        "Reconciles",
        "ops",
        {
            legend: f"sum(rate(lz_operator_reconcile_{counter}{{{POD}}}[$__rate_interval]))"
            for legend, counter in (("all", "seconds_count"), ("failed", "errors_total"))
        },
    ),
    graph(
        "Time of a reconcile",
        "s",
        {
            f"{share:.0%}": f"histogram_quantile({share}, sum by (le) "
            f"(rate(lz_operator_reconcile_seconds_bucket{{{POD}}}[$__rate_interval])))"
            for share in (0.5, 0.99)
        },
    ),
    graph(
        "Calls to the API server",
        "reqps",
        f"sum by (method, code) (rate(lz_operator_api_calls_total{{{POD}}}[$__rate_interval]))",
        "{{method}} {{code}}",
    ),
    graph("Memory", "bytes", f"process_resident_memory_bytes {OURS}", "{{instance}}"),
    graph(
        "CPU",
        "percentunit",
        f"rate(process_cpu_seconds_total[$__rate_interval]) {OURS}",
        "{{instance}}",
    ),
]


def variable(name, query, is_many):
    return {
        "name": name,
        "label": name.capitalize(),
        "type": "query",
        "datasource": SOURCE,
        "query": f"label_values({query}, {name})",
        "refresh": 2,
        "sort": 1,
        "multi": is_many,
        "includeAll": is_many,
        **({"allValue": ".*", "current": {"text": "All", "value": "$__all"}} if is_many else {}),
    }


def run_variables(is_many):
    runs = 'lz_phase{namespace=~"$namespace"}'
    return [variable("namespace", "lz_phase", is_many), variable("run", runs, is_many)]


def drawn(panel, number, place):
    is_graph = panel.kind == "timeseries"
    looks = {
        "timeseries": {},
        "stat": {
            "options": {
                "textMode": "name" if any(panel.queries) else "value",
                "colorMode": "none",
                "graphMode": "none",
            }
        },
        "table": {
            "transformations": [
                {"id": "organize", "options": {"excludeByName": {"Time": True, "Value": True}}}
            ]
        },
    }
    targets = [
        {
            "refId": chr(ord("A") + at),
            "expr": query,
            "legendFormat": legend,
            "range": is_graph,
            "instant": not is_graph,
            "format": "table" if panel.kind == "table" else "time_series",
        }
        for at, (legend, query) in enumerate(panel.queries.items())
    ]
    return {
        "id": number,
        "type": panel.kind,
        "title": panel.title,
        "gridPos": place,
        "datasource": SOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": {"unit": panel.unit}, "overrides": []},
        **looks[panel.kind],
    }


def dashboard(name, title, panels, variables):
    placed, x, y, row_height = [], 0, 0, 0
    for number, panel in enumerate(panels, start=1):
        width, height = SIZES[panel.kind]
        if x + width > 24:
            x, y = 0, y + row_height
        placed.append(drawn(panel, number, {"x": x, "y": y, "w": width, "h": height}))
        x, row_height = x + width, height
    source = {"name": "datasource", "label": "Data source", "type": "datasource"}
    return {
        "uid": f"lz-{name}",
        "title": f"lz-operator / {title}",
        "tags": ["lz-operator"],
        "schemaVersion": 39,
        "time": {"from": "now-6h", "to": "now"},
        "refresh": "30s",
        "graphTooltip": 1,
        "templating": {"list": [source | {"query": "prometheus"}, *variables]},
        "panels": placed,
    }


def dashboard_files():
    dashboards = [
        ("runs", "All runs", ALL_RUNS, run_variables(is_many=True)),
        ("run", "One run", ONE_RUN, run_variables(is_many=False)),
        ("cost", "Cost", COST, run_variables(is_many=True)),
        ("operator", "Operator", OPERATOR, [variable("namespace", "lz_operator_leader", True)]),
    ]
    return {
        f"charts/dashboards/{each[0]}.json": json.dumps(dashboard(*each), indent=1) + "\n"
        for each in dashboards
    }

"""The operator's own Prometheus metrics. Those of runs are in `lz_api.metrics`."""

from prometheus_client import Counter, Gauge, Histogram

LEADING = Gauge("lz_operator_leader", "1 for the replica that holds the Lease.")
RUNS = Gauge("lz_operator_runs", "Runs that it looks after.")
RECONCILES = Histogram(
    "lz_operator_reconcile_seconds",
    "The time that one look at a run takes, with its writes.",
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
)
FAILED_RECONCILES = Counter("lz_operator_reconcile_errors", "Looks that ended in an error.")
API_CALLS = Counter(
    "lz_operator_api_calls",
    "Answered calls to the API server, but for watches.",
    ["method", "code"],
)
WATCH_AGE = Gauge(
    "lz_operator_watch_age_seconds", "Since the stalest watch was opened. Each lasts a minute."
)

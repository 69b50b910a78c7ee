# For `promtool test rules`: each alert is quiet at first, and then fires for the run `bad` alone.
rule_files: [../../charts/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'lz_games_total{namespace="ns",run="bad"}', values: 5x60}
      - {series: 'lz_games_total{namespace="ns",run="good"}', values: 0+1x60}
      - {series: 'lz_games_total{namespace="ns",run="taught"}', values: 5x60}
      - {series: 'lz_phase{namespace="ns",run="taught",phase="Running"}', values: 1x60}
      - {series: 'lz_supervised{namespace="ns",run="taught"}', values: 1x60}
      - {series: 'lz_supervised{namespace="ns",run="bad"}', values: 0x60}
      - {series: 'lz_games_total{namespace="ns",run="done"}', values: 5x60}
      - {series: 'lz_phase{namespace="ns",run="bad",phase="Running"}', values: 1x60}
      - {series: 'lz_phase{namespace="ns",run="good",phase="Running"}', values: 1x60}
      - {series: 'lz_phase{namespace="ns",run="done",phase="Running"}', values: 0x60}
    alert_rule_test:
      - {eval_time: 10m, alertname: LzRunStalled}
      - eval_time: 20m
        alertname: LzRunStalled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, run: bad}
            exp_annotations: {summary: "ns/bad is running, and stores no games."}
  - interval: 1m
    input_series:
      - {series: 'lz_ready{namespace="ns",run="bad"}', values: 0x60}
      - {series: 'lz_ready{namespace="ns",run="good"}', values: 0x20 1x40}
    alert_rule_test:
      - {eval_time: 25m, alertname: LzRunNotReady}
      - eval_time: 35m
        alertname: LzRunNotReady
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, run: bad}
            exp_annotations: {summary: "ns/bad is stuck or has failed: see kubectl lz status."}
  - interval: 1m
    input_series:
      - {series: 'lz_restarts_total{namespace="ns",run="bad",role="training",cause="crash"}', values: 0x5 1x5 2x5 3x5 4x5}
      - {series: 'lz_restarts_total{namespace="ns",run="good",role="training",cause="disruption"}', values: 0+1x60}
    alert_rule_test:
      - {eval_time: 10m, alertname: LzRunCrashLooping}
      - eval_time: 25m
        alertname: LzRunCrashLooping
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, run: bad, role: training}
            exp_annotations: {summary: "ns/bad: training keeps crashing."}
  - interval: 1m
    input_series:
      - {series: 'lz_volume_fill_ratio{namespace="ns",run="bad"}', values: 0.85x60}
      - {series: 'lz_volume_fill_ratio{namespace="ns",run="good"}', values: 0.7x60}
      - {series: 'lz_phase{namespace="ns",run="bad",phase="Running"}', values: 1x60}
      - {series: 'lz_phase{namespace="ns",run="good",phase="Running"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 2m, alertname: LzVolumeFilling}
      - eval_time: 10m
        alertname: LzVolumeFilling
        exp_alerts:
          - exp_labels: {severity: info, namespace: ns, run: bad}
            exp_annotations: {summary: "ns/bad deletes old games once its volume is 90% full."}
  - interval: 1m
    input_series:
      - {series: 'lz_volume_full{namespace="ns",run="bad"}', values: 1x60}
      - {series: 'lz_volume_full{namespace="ns",run="good"}', values: 0x60}
    alert_rule_test:
      - {eval_time: 2m, alertname: LzVolumeFull}
      - eval_time: 10m
        alertname: LzVolumeFull
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ns, run: bad}
            exp_annotations: {summary: "ns/bad has no room for games: raise replay.storage.size."}
  - interval: 1m
    input_series:
      - {series: 'lz_backup_failing{namespace="ns",run="bad"}', values: 1x60}
      - {series: 'lz_backup_failing{namespace="ns",run="good"}', values: 1x5 0x55}
    alert_rule_test:
      - {eval_time: 10m, alertname: LzBackupFailing}
      - eval_time: 20m
        alertname: LzBackupFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, run: bad}
            exp_annotations: {summary: "ns/bad cannot write its backup."}
  - interval: 1m
    input_series:
      - {series: 'lz_budget_left{namespace="ns",run="bad"}', values: 20-1x20}
      - {series: 'lz_cost_total{namespace="ns",run="bad"}', values: 80+1x20}
      - {series: 'lz_budget_left{namespace="ns",run="done"}', values: 1x20}
      - {series: 'lz_cost_total{namespace="ns",run="done"}', values: 99x20}
      - {series: 'lz_phase{namespace="ns",run="bad",phase="Running"}', values: 1x60}
      - {series: 'lz_phase{namespace="ns",run="done",phase="Running"}', values: 0x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: LzBudgetNearlySpent}
      - eval_time: 12m
        alertname: LzBudgetNearlySpent
        exp_alerts:
          - exp_labels: {severity: info, namespace: ns, run: bad}
            exp_annotations: {summary: "ns/bad has under a tenth of its budget left."}
  - interval: 1m
    input_series:
      - {series: 'lz_operator_leader{pod="a"}', values: 1x10 0x50}
      - {series: 'lz_operator_leader{pod="b"}', values: 0x60}
    alert_rule_test:
      - {eval_time: 15m, alertname: LzOperatorHasNoLeader}
      - eval_time: 25m
        alertname: LzOperatorHasNoLeader
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No operator leads, so nothing replaces a trainer that dies."}

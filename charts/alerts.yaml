groups:
  - name: lz-operator
    rules:
      - alert: LzRunStalled
        expr: |
          sum by (namespace, run) (increase(lz_games_total[15m])) == 0
          and max by (namespace, run) (lz_phase{phase="Running"}) == 1
          unless max by (namespace, run) (lz_supervised) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.run }} is running, and stores no games."
      - alert: LzRunNotReady
        expr: max by (namespace, run) (lz_ready) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.run }} is stuck or has failed: see kubectl lz status."
      - alert: LzRunCrashLooping
        expr: sum by (namespace, run, role) (increase(lz_restarts_total{cause!="disruption"}[30m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.run }}: {{ $labels.role }} keeps crashing."
      - alert: LzVolumeFilling
        expr: |
          max by (namespace, run) (lz_volume_fill_ratio) > 0.8
          and max by (namespace, run) (lz_phase{phase="Running"}) == 1
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.run }} deletes old games once its volume is 90% full."
      - alert: LzVolumeFull
        expr: max by (namespace, run) (lz_volume_full) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.run }} has no room for games: raise replay.storage.size."
      - alert: LzBackupFailing
        expr: max by (namespace, run) (lz_backup_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.run }} cannot write its backup."
      - alert: LzBudgetNearlySpent
        expr: |
          max by (namespace, run) (lz_budget_left / (lz_budget_left + lz_cost_total)) < 0.1
          and max by (namespace, run) (lz_phase{phase="Running"}) == 1
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.run }} has under a tenth of its budget left."
      - alert: LzOperatorHasNoLeader
        expr: absent(lz_operator_leader == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No operator leads, so nothing replaces a trainer that dies.

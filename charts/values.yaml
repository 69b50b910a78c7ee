image:
  # Holds `operator`, `workloads` and `workloads-tpu`. `make images` loads these names into kind.
  registry: localhost/lz-operator
  # The chart's version if empty.
  tag: ""

crd:
  # Turn this off if something else installs crds/gotrainingrun.yaml.
  install: true

# One leads, and the others wait to take over.
replicas: 1

# Confines the operator, and its rights, to these namespaces. Empty means all.
namespaces: []

# For an hour, in any one currency. These are examples: US dollars on Google Cloud.
# A run keeps the prices that it was created under, unless its own `prices` say otherwise.
prices:
  cpu: 0.0316 # a core
  memory: 0.0042 # a GiB
  storage: 0.0000548 # a GiB
  accelerators: # a device
    nvidia-l4: 0.56
    nvidia-tesla-a100: 2.93
    nvidia-h100-80gb: 9.80
    v5e: 1.20 # a TPU chip
    v5p: 4.20
    v6e: 2.70
  # On spot nodes. If you change the prices above, change these too, or set `spot: null`.
  spot:
    cpu: 0.0067
    memory: 0.0009
    accelerators:
      nvidia-l4: 0.223
      nvidia-tesla-a100: 1.43
      nvidia-h100-80gb: 2.24
      v5e: 0.245
      v5p: 0.836
      v6e: 0.544

# A ConfigMap of Grafana dashboards, under the label that Grafana's sidecar looks for.
dashboards:
  enabled: true
  namespace: "" # the operator's if empty
  labels: {grafana_dashboard: "1"}

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects.
podMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}

# For the operator's own pod.
resources:
  requests: {cpu: 50m, memory: 192Mi}
  limits: {memory: 512Mi}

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

# For an hour, in any one currency. These are examples: on-demand US dollars on Google Cloud.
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

# For the operator's own pod.
resources:
  requests: {cpu: 50m, memory: 192Mi}
  limits: {memory: 512Mi}

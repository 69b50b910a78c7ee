# Workers on spot CPUs, and no more of them than the trainer can use.
spec:
  selfPlay:
    replicas: 16
    autoscale: {}
    accelerator: {type: cpu, spot: true}

# A TPU slice of four hosts trains, and four GPUs stand in while there is none.
# It needs the TPU image: make images TPU=1. It has not been run on a real TPU or GPU.
apiVersion: lz-operator.dev/v1alpha1
kind: GoTrainingRun
metadata:
  name: slice
spec:
  game: {boardSize: 19}
  selfPlay:
    replicas: 16
    accelerator: {type: tpu, model: v5e, topology: 1x1, spot: true}
  replay:
    window: 20e6
    storage: {size: 500Gi}
  training:
    batchSize: 2048
    accelerators:
      - {type: tpu, model: v5e, topology: 4x4}
      - {type: gpu, model: nvidia-l4, count: 4}
  stopWhen: {cost: 5000}

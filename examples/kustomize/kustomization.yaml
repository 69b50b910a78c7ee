# The same runs as: lz config examples/kustomize/base/run.yaml --sweep network.blocks=2,6
resources: [blocks-2, blocks-6]
labels:
  - pairs: {lz-operator.dev/sweep: nine}

resources: [../base]
nameSuffix: "-2"
labels:
  - pairs: {sweep.lz-operator.dev/network.blocks: "2"}
patches:
  - target: {kind: GoTrainingRun}
    patch: |-
      - {op: add, path: /spec/network, value: {blocks: 2}}

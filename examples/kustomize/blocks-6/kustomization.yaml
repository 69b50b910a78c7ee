resources: [../base]
nameSuffix: "-6"
labels:
  - pairs: {sweep.lz-operator.dev/network.blocks: "6"}
patches:
  - target: {kind: GoTrainingRun}
    patch: |-
      - {op: add, path: /spec/network, value: {blocks: 6}}

resources: [run.yaml]

apiVersion: lz-operator.dev/v1alpha1
kind: GoTrainingRun
metadata:
  name: nine
spec:
  stopWhen: {duration: 1h}

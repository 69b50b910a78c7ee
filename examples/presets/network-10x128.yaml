# A network that keeps this size.
spec:
  network: {blocks: 10, filters: 128}

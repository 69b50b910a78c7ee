# A network that keeps this size.
spec:
  network: {blocks: 6, filters: 64}

# AlphaGo Zero's first size.
spec:
  network: {blocks: 20, filters: 256}

# 19x19, with room for its games.
spec:
  game: {boardSize: 19}
  replay:
    storage: {size: 100Gi}

# 13x13.
spec:
  game: {boardSize: 13}

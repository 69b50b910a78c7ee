# Learns from an archive of games, four times over, and then goes on by self-play.
apiVersion: lz-operator.dev/v1alpha1
kind: GoTrainingRun
metadata:
  name: taught
spec:
  game: {boardSize: 19}
  training:
    supervised:
      games: [games.zip]
  stopWhen: {duration: 8h}

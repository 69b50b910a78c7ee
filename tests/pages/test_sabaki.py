"""`lz gtp` as a real process, driven by the GTP library that Sabaki is built on."""

import json
import subprocess

from lz_workloads.formats.leela_weights import write_weights
from lz_workloads.network.weights import initial_weights
from tests.support import PROGRAMS, ROOT

PROGRAM = """
const {Controller, ControllerStateTracker} = require('@sabaki/gtp');
(async () => {
  const controller = new Controller(process.argv[1], process.argv.slice(2));
  controller.start();
  const send = async (name, ...args) => (await controller.sendCommand({name, args})).content;
  const tracker = new ControllerStateTracker(controller);
  const history = [
    {name: 'set_free_handicap', args: ['C3', 'G7']},
    {name: 'play', args: ['W', 'E5']},
    {name: 'play', args: ['B', 'E4']},
  ];
  await tracker.sync({boardsize: [9, 9], komi: 0.5, history});
  await tracker.sync({history: history.slice(0, 2)});
  const lines = [];
  await controller.sendCommand({name: 'lz-analyze', args: ['B', 5]}, ({line}) => {
    if (line.startsWith('info') && lines.push(line) == 3) controller.process.stdin.write('\\n');
  });
  const move = await send('lz-genmove_analyze', 'B', 5);
  const answers = {lines, move, version: await send('version'), board: await send('showboard')};
  console.log(JSON.stringify(answers));
  await controller.stop();
})();
"""


def test_sabaki_sets_up_a_game_takes_back_a_move_analyses_and_plays(tmp_path):
    with (tmp_path / "w").open("wb") as stream:
        write_weights(initial_weights(9, 1, 8, seed=0), stream)
    engine = [PROGRAMS / "lz", "gtp", "-g", "--lagbuffer", "0", "-t", "1", "-w", tmp_path / "w"]
    command = ["node", "-e", PROGRAM, "--", *engine]
    said = json.loads(subprocess.check_output(command, cwd=ROOT / ".venv-node", timeout=200))
    visits = [
        sum(int(part.split()[0]) for part in line.split("visits")[1:]) for line in said["lines"]
    ]
    assert visits[0] < visits[2] and said["move"].split("\n")[-1].startswith("play ")
    assert (said["board"].count("X"), said["board"].count("O")) == (3, 1)
    assert int(said["version"].split(".")[1]) >= 15

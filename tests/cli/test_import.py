"""`lz import`, into a run that is going on and into one at rest."""

import json
import subprocess

from lz_workloads.formats.sgf import to_sgf
from lz_workloads.local.folder import RunFolder
from tests.support import PROGRAMS, eventually, lz, manifest, tiny_spec
from tests.workloads.boards import played_games


def test_a_run_waits_for_games_learns_from_them_and_takes_more_at_rest(tmp_path):
    games, folder = [to_sgf(game) for game in played_games(20)], tmp_path / "run"
    (tmp_path / "some.sgf").write_bytes(b"".join(games[:15]))
    (tmp_path / "all.sgf").write_bytes(b"".join(games) + b"(;SZ[9];B[aa])")
    (file := tmp_path / "run.yaml").write_text(json.dumps(manifest(**tiny_spec())))
    sets = "training.supervised.only=true", "stopWhen.steps=20", "evaluation.share=0"
    flags = "--dir", folder, *(f"--set={each}" for each in sets)

    mistaken = "--set=game.boardSize=7", f"--set=training.supervised.games=[{tmp_path}/some.sgf]"
    assert "its board is 5x5" in lz("run", file, *flags, *mistaken, check=False).stderr
    with subprocess.Popen([PROGRAMS / "lz", "run", file, *flags], stderr=subprocess.PIPE) as run:
        try:
            assert any(b"Waiting for games" in line for line in run.stderr)
            assert "Imported 15 games" in lz("import", folder, tmp_path / "some.sgf").stdout
            assert eventually(lambda: run.poll() is not None, 150) and run.returncode == 0
        finally:
            run.kill()

    report = lz("import", folder, tmp_path / "all.sgf").stdout
    assert "Imported 5 games" in report and "Left out 15" in report and "board is 9x9" in report
    status = RunFolder(folder).status()
    assert (status["phase"], status["step"], status["games"]) == ("Succeeded", 20, 20)
    exported = lz("export", folder, "--sgf", tmp_path / "sgf", "--chunks", tmp_path / "chunks")
    assert exported.stdout.count("Wrote 20 games") == 2

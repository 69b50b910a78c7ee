"""`python -m lz_workloads ROLE`: the program of every pod, and of every process of `lz run`.

A role reads its settings as JSON from LZ_SETTINGS, and stops in good order on SIGTERM.
"""

import argparse
import json
import logging
import os
import signal
import sys
import threading
import time
from typing import NoReturn, get_args

from lz_api import Role, UserError
from lz_api.logs import log_as_json
from lz_api.settings import (
    EXIT_INTERRUPTED,
    SETTINGS_VARIABLE,
    SHARD_VARIABLE,
    EvaluationSettings,
    ReplaySettings,
    SelfPlaySettings,
    ServingSettings,
    TrainingSettings,
)

TIDYING_SECONDS = 1


def run_role(role: Role, settings: str, stop: threading.Event) -> int:
    # Imported here, so that only the trainer pays for torch.
    if role == "replay":
        from lz_workloads.replay.server import serve

        number = int(os.environ.get(SHARD_VARIABLE, 0))
        serve(ReplaySettings.model_validate_json(settings), stop, number)
    elif role == "selfplay" and "listen" in json.loads(settings):
        from lz_workloads.serving import server

        server.serve(ServingSettings.model_validate_json(settings), stop)
    elif role == "selfplay":
        from lz_workloads.selfplay.worker import Worker

        Worker(SelfPlaySettings.model_validate_json(settings)).run(stop)
    elif role == "evaluation":
        from lz_workloads.evaluation.rater import Rater

        threading.Thread(target=_leave_soon_after, args=(stop,), daemon=True).start()
        Rater(EvaluationSettings.model_validate_json(settings), stop).run()
    else:
        from lz_workloads.training.trainer import train

        if not train(TrainingSettings.model_validate_json(settings), stop):
            return EXIT_INTERRUPTED
    return 0


def _leave(code: int) -> NoReturn:
    """At once: a background thread may be waiting for a store that has gone."""
    logging.shutdown()
    os._exit(code)


def _fail(error: BaseException | None) -> NoReturn:
    if isinstance(error, UserError | OSError):
        logging.error("%s", error)
    else:
        logging.error("crashed", exc_info=error)
    _leave(1)


def _leave_soon_after(stop: threading.Event) -> None:
    """A role with nothing to save must not hold its node, waiting for a store that has gone."""
    stop.wait()
    time.sleep(TIDYING_SECONDS)
    _leave(0)


def _leave_when_input_closes() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    _leave(1)


def main() -> NoReturn:
    parser = argparse.ArgumentParser(prog="python -m lz_workloads", description=__doc__)
    parser.add_argument("role", choices=get_args(Role))
    parser.add_argument(
        "--until-input-closes",
        action="store_true",
        help="exit when standard input ends, as it does when the parent dies",
    )
    arguments = parser.parse_args()
    log_as_json(arguments.role)

    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # On a thread of its own, as the code that was interrupted may hold the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    threading.excepthook = lambda crash: _fail(crash.exc_value)  # no role limps on without one
    if arguments.until_input_closes:
        threading.Thread(target=_leave_when_input_closes, daemon=True).start()
    try:
        _leave(run_role(arguments.role, os.environ[SETTINGS_VARIABLE], stop))
    except Exception as error:
        _fail(error)


if __name__ == "__main__":
    main()

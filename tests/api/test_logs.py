import json
import subprocess
import sys

from lz_api.logs import last_message

PROGRAM = """
import logging
from lz_api.logs import log_as_json
log_as_json("training")
logging.info('a "name"\\nof two lines', extra={"run": "nine"})
logging.error("crashed", exc_info=ValueError("x" * 20))
"""


def test_each_entry_is_one_line_of_json_and_the_last_can_be_read_from_a_cut_log():
    log = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True).stderr
    first, second = map(json.loads, log.splitlines())
    assert (first["message"], first["run"]) == ('a "name"\nof two lines', "nine")
    assert (second["level"], second["role"]) == ("error", "training") and second["traceback"]
    assert last_message(log[-80:]) == f"crashed: ValueError: {'x' * 20}"
    assert last_message(f"{log}Segmentation fault\n") == "Segmentation fault"

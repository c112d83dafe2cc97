"""The equations are derived in a process of their own, beside the rest of the report, and are given up if late."""

import pickle
import subprocess
import sys
import tempfile
import time

from linkwright.model.model import Model
from linkwright.reporting.markup import Html, section, tag

_START = 1.5  # seconds that the process takes to import its libraries


class Derivation:
    def __init__(self, model: Model, seconds: float) -> None:
        self.seconds, self._deadline = seconds, time.monotonic() + _START + seconds
        with tempfile.TemporaryFile() as order:
            pickle.dump((model, seconds + _START), order)
            order.seek(0)
            command = [sys.executable, "-P", "-m", "linkwright.reporting.formulas"]
            self._process = subprocess.Popen(command, stdin=order, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def section(self) -> Html:
        try:
            markup = self._process.communicate(timeout=max(0.2, self._deadline - time.monotonic()))[0]
        except subprocess.TimeoutExpired:
            self.stop()
            self._process.communicate()
            return left_out(f"They were not ready within {self.seconds:g} s. Allow longer with --equations SECONDS.")
        if self._process.returncode:
            return left_out("They could not be derived. The command linkwright equations says why.")
        return Html(markup.decode())

    def stop(self) -> None:
        self._process.kill()


def left_out(reason: str) -> Html:
    return section("equations", "Equations", tag("p", reason, class_="aside"))

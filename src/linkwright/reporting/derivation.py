"""The equations are derived in a process of their own, beside the rest of the report, and are given up if late."""

import pickle
import subprocess
import sys
import tempfile
import time

from linkwright.model.model import Model
from linkwright.reporting.markup import Html, section, tag


class Derivation:
    def __init__(self, model: Model, seconds: float) -> None:
        """The `seconds` count from when the process has loaded its libraries, which no model makes slower."""
        self.seconds = seconds
        self.note = ""  # why the equations are missing, if they are
        with tempfile.TemporaryFile() as order:
            pickle.dump((model, seconds + 1), order)  # its own limit ends it if this process is gone
            order.seek(0)
            command = [sys.executable, "-P", "-m", "linkwright.reporting.formulas"]
            self._process = subprocess.Popen(
                command, bufsize=0, stdin=order, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )

    def section(self) -> Html:
        assert self._process.stdout is not None
        began = float(self._process.stdout.readline() or 0)
        try:
            markup = self._process.communicate(timeout=max(0.2, began + self.seconds - time.time()))[0]
        except subprocess.TimeoutExpired:
            self.stop()
            self._process.communicate()
            self.note = f"The equations take over {self.seconds:g} s to derive. Allow longer with --equations SECONDS."
        else:
            if not self._process.returncode:
                return Html(markup.decode())
            self.note = "The equations are left out. The command linkwright equations gives them, or says why not."
        return section("equations", "Equations", tag("p", self.note, class_="aside"))

    def stop(self) -> None:
        self._process.kill()

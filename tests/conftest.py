"""Fixtures that every test file may use, and the set-up of the processes that run the tests."""

import gc
import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest


def pytest_configure(config):
    """Workers, and the processes that tests start, inherit the environment that is set here."""
    gc.set_threshold(100_000)  # as the command does
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core has a worker already
    if sys.dont_write_bytecode and hasattr(config, "cache"):
        # As in many containers. Each new process would compile SymPy and the rest again, so keep it out of the way.
        sys.pycache_prefix = os.environ.setdefault("PYTHONPYCACHEPREFIX", str(config.cache.mkdir("bytecode")))
        sys.dont_write_bytecode = False
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    gc.freeze()  # the libraries and the tests live on, so no collection need walk them


def pytest_runtest_logfinish():
    gc.collect()
    gc.freeze()  # and so does what outlasts a test, such as a shared model


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder, which is also the working one."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(folder, monkeypatch):
    """Runs the command in this process, in `folder`: `cli("sweep", path, "--json").json["columns"]`."""
    from linkwright.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["linkwright", *map(str, arguments)])
        out, err, status = io.StringIO(), io.StringIO(), 0
        with redirect_stdout(out), redirect_stderr(err):
            try:
                main()
            except SystemExit as stop:
                status = stop.code or 0
        return Outcome(status, out.getvalue(), err.getvalue())

    return run

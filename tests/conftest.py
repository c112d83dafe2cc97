"""Fixtures that every test file may use."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest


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

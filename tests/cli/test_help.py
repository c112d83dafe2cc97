"""--help lists every command under its job, and each command's help ends with an example that works."""

import shlex

import pytest

from linkwright.cli import commands
from linkwright.cli.help import EXAMPLES, JOBS

NEED_MORE = {"edit", "view", "report", "import", "synthesize", "schema"}  # a browser, a file of the user's, or a shell


def test_every_command_is_listed_once_under_its_job(cli):
    assert sorted(name for job in JOBS.values() for name in job) == sorted(each.__name__ for each in commands())
    listed = cli("--help").out
    assert all(f"{job}:\n  {next(iter(names))} " in listed for job, names in JOBS.items())
    assert "..." not in listed.partition("Options")[2]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_command_ends_its_help_with_its_example(name, cli):
    assert cli(name, "--help").out.strip().endswith(EXAMPLES[name])


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() - NEED_MORE))
def test_the_example_runs(name, cli):
    for line in cli(name, "--help").out.partition("Example:")[2].strip().splitlines():
        outcome = cli(*shlex.split(line)[1:])
        assert outcome.status == 0, outcome.err

"""The command screw."""

COMMANDS = ()

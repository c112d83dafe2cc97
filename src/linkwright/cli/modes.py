"""The command modes."""

COMMANDS = ()

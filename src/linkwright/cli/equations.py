"""The command equations."""

COMMANDS = ()

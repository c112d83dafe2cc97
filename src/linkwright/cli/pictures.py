"""The commands plot and export."""

COMMANDS = ()

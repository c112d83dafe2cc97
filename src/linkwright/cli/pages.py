"""The commands report and view."""

COMMANDS = ()

"""The commands study, sensitivity, optimize and synthesize."""

COMMANDS = ()

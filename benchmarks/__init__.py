"""Linkwright beside its peers, and its other measured figures. Run `python -m benchmarks --help`."""

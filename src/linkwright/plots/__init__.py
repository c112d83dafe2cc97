"""Pictures through Matplotlib: curves, drawings of the mechanism, animated GIFs, and what a notebook shows."""

from linkwright.plots.figure import Picture, plot

__all__ = ["Picture", "plot"]

"""Ticks along x whose labels do not run together."""

from collections.abc import Sequence

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator


class RoomyTicks(AutoLocator):
    """Matplotlib allows each label three times its height, which 0.0025 exceeds."""

    def __init__(self, axes: Axes) -> None:
        super().__init__()
        self._axes, self._em = axes, rcParams["font.size"]

    def __call__(self) -> Sequence[float]:
        axis = self._axes.xaxis
        length = self._axes.get_position().width * self._axes.figure.bbox.width * 72 / self._axes.figure.dpi
        for bins in ("auto", 7, 5, 4, 3, 2):
            self.set_params(nbins=bins)
            ticks = super().__call__()
            widest = max(map(len, axis.get_major_formatter().format_ticks(list(ticks))))
            if (ticks[1] - ticks[0]) / np.ptp(axis.get_view_interval()) * length > (0.64 * widest + 1) * self._em:
                break
        return ticks


def with_roomy_ticks(axes: Axes) -> Axes:
    axes.xaxis.set_major_locator(RoomyTicks(axes))
    return axes

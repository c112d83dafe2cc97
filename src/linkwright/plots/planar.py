"""A planar scene in Matplotlib, on axes in the file's length unit."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from linkwright.plots.style import FAINT, GREY, INK, body_colours, tint
from linkwright.results.motion import Floats
from linkwright.scene import Scene
from linkwright.scene.outlines import Outline, outlines


class Planar:
    def __init__(self, axes: Axes, scene: Scene, unit: str, length: float) -> None:
        self.scene, self.length = scene, length
        self.outlines, colours = outlines(scene), body_colours(scene)
        self.moves = {frame: Affine2D() for frame in scene.frames}
        self.patches: list[Artist] = []
        for outline in self.outlines:
            look = _look(outline, colours.get(outline.frame, GREY))
            patch = PathPatch(_path(outline), joinstyle="round", capstyle="round", zorder=2, **look)
            patch.set_transform(self.moves[outline.frame] + axes.transData)
            self.patches.append(axes.add_artist(patch))
        axes.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})")

    def project(self, p_W: Floats) -> Floats:
        return p_W[..., :2] / self.length

    def extent(self, rows: np.ndarray) -> Floats:
        """Points on the page that hold all that is drawn at these rows."""
        places = []
        for outline in self.outlines:
            own, poses = np.vstack(outline.paths), self.scene.frames[outline.frame]
            placed = poses.origin[rows, None, :2] + own @ poses.axes[rows, :2, :2].swapaxes(1, 2)
            places += [placed.min(axis=1), placed.max(axis=1)]
        return np.vstack(places) / self.length

    def show(self, row: int) -> list[Artist]:
        for frame, move in self.moves.items():
            poses, matrix = self.scene.frames[frame], np.eye(3)
            matrix[:2] = np.column_stack([poses.axes[row, :2, :2], poses.origin[row, :2]]) / self.length
            move.set_matrix(matrix)
        return self.patches


def _path(outline: Outline) -> Path:
    if not outline.closed:
        return Path.make_compound_path(*map(Path, outline.paths))
    loops = []
    for i, points in enumerate(outline.paths):  # Matplotlib cuts a hole where a loop runs against the one around it
        anticlockwise = np.sum(points[:, 0] * np.roll(points[:, 1], -1) - points[:, 1] * np.roll(points[:, 0], -1)) > 0
        points = points if anticlockwise == (i == 0) else points[::-1]
        loops.append(Path(np.vstack([points, points[:1]]), closed=True))
    return Path.make_compound_path(*loops)


def _look(outline: Outline, colour: str) -> dict[str, Any]:
    face, edge, width = {
        "ground": (FAINT, GREY, 1.0),
        "hatch": ("none", GREY, 0.6),
        "plate": ((*tint(colour, 0.3), 0.75), colour, 1.0),
        "link": (tint(colour, 0.45), colour, 1.0),
        "slot": ("white", GREY, 0.8),
        "line": ("none", colour, 1.0),
        "belt": ("none", INK, 1.6),
        "metal": (tint(GREY, 0.4), GREY, 0.8),
        "spring": ("none", INK, 1.0),
        "motor": (INK, INK, 0.5),
        "pin": ("white", INK, 0.8),
        "ink": (INK, INK, 0.3),
    }[outline.role]
    return {"facecolor": face if outline.closed else "none", "edgecolor": edge, "linewidth": width}

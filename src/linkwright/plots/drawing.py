"""The mechanism on a pair of axes, with its points' names, traced paths and loads."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from linkwright import dimensions as dim
from linkwright.model.model import Model
from linkwright.model.parts import GROUND
from linkwright.plots.planar import Planar
from linkwright.plots.spatial import Spatial
from linkwright.plots.style import ALARM, GREY, INK, body_colours, short
from linkwright.plots.vectors import Field, draw_fields
from linkwright.presentation.text import unit_of
from linkwright.results.motion import Floats
from linkwright.scene import Scene
from linkwright.scene.shapes import Arrow, Hinge, Slider, Support

_SAME_PLACE = 1e-3  # in pin radii
_NAMED_POINTS = 40  # more names than this would hide the mechanism
_WAYS = np.array([[math.cos(a), math.sin(a)] for a in np.linspace(0, math.tau, 72, endpoint=False)])
_ARROW = 0.25  # a load's length at its peak, beside the mechanism's size
_NO_LOAD = 1e-6  # of a load's usual size: a smaller one has no direction worth an arrow
_ROUND_LENGTH = 1 + 1e-9  # so that rounding does not pass over a round length that just fits
_END_ON = 1e-9  # a link that is shorter in the picture is seen end on, and points nowhere
_ON_POINT, _CROWDED = 0.8, 1.5  # of the way from a point to its name: what lies on the point, and what is in its way
_INKED = 0.9, 0.6  # of a name's box, across and up: what its letters fill


class _Name(Annotation):
    """It is left out where it would be written over one of its `rivals`, which are drawn before it."""

    rivals: Sequence["_Name"] = ()
    inked: Bbox | None = None  # where it was last drawn

    def draw(self, renderer: RendererBase) -> None:
        self.inked = None
        if self.get_visible():
            box = self.get_window_extent(renderer).expanded(*_INKED)
            if not any(rival.inked is not None and rival.inked.overlaps(box) for rival in self.rivals):
                self.inked = box
                super().draw(renderer)


class Drawing:
    def __init__(
        self,
        axes: Axes,
        model: Model,
        scene: Scene,
        traced: Sequence[str],
        view: tuple[float, float],
        rows: np.ndarray,
        fields: Sequence[Field] = (),
    ) -> None:
        """The view holds the mechanism at each of `rows`."""
        self.axes, self.scene, self.bodies = axes, scene, model.mechanism.bodies
        self.unit, length = unit_of(model, dim.LENGTH)
        self.painter = Spatial(axes, scene, length, view) if scene.spatial else Planar(axes, scene, self.unit, length)
        self.project, self.u = self.painter.project, scene.unit / length
        self.places = {point: self.project(path) for point, path in scene.points.items()}
        self.owners = {p: [name for name, body in self.bodies.items() if p in body.points] for p in self._named()}
        fittings = [shape for shape in scene.shapes if isinstance(shape, Support | Slider | Hinge)]
        self._fittings = {
            point: [each for each in fittings if np.allclose(scene.frames[each.frame].place(each.at)[0], path[0])]
            for point, path in scene.points.items()
            if point in self.owners
        }
        colours, held = body_colours(scene), [self.painter.extent(rows[:: 1 + len(rows) // 60])]
        for point in traced:
            owner = [name for name, body in self.bodies.items() if point in body.points][-1]
            axes.add_artist(
                Line2D(*self.places[point].T, color=colours[owner], lw=0.9, alpha=0.8, zorder=1, label=point)
            )
            held.append(self.places[point])
        if fields:
            held += draw_fields(axes, model, scene, self.project, fields)
        for gap in scene.gaps:
            ends = self.project(np.array([gap.a, gap.b]))
            axes.add_artist(Line2D(*ends.T, color=ALARM, marker="o", markersize=4, lw=2, zorder=6, label=gap.name))
        self._names: list[_Name] = []
        self.labels = {point: self._label(short(point, 20), INK) for point in self.owners}
        loads = [load for load in scene.loads if all(field.name != load.name for field in fields)]
        self.arrows = [(load, self._arrow(load), self._label(short(load.name, 20), ALARM)) for load in loads]
        held += [self._ends(load, row) for load in loads for row in rows[:: 1 + len(rows) // 60]]
        everything = np.vstack(held)
        self.low, self.high = np.nanmin(everything, axis=0), np.nanmax(everything, axis=0)
        if len(rows) == 1:  # a vehicle would be a speck on the whole of its road
            near = np.array([place[rows[0]] for place in self.places.values()])
            far = np.maximum(self.high - near.max(axis=0), near.min(axis=0) - self.low) > 3 * scene.size / length
            self.low = np.where(far, np.maximum(self.low, near.min(axis=0) - 1.5 * scene.size / length), self.low)
            self.high = np.where(far, np.minimum(self.high, near.max(axis=0) + 1.5 * scene.size / length), self.high)
        if isinstance(self.painter, Spatial):
            self._draw_triad(self.painter.camera)
        self.reach = max(3.8 * self.u, 0.03 * (self.high - self.low).max())  # from a point to its name
        margin = 0.04 * (self.high - self.low).max() + 2 * self.u
        axes.dataLim.set_points(np.array([self.low - margin, self.high + margin]))
        axes.margins(0)
        axes.set_aspect("equal", adjustable="datalim")

    def _named(self) -> list[str]:
        """Of points that are always at one place, as a robot's frames often are, only the last is named."""
        if len(self.scene.points) > _NAMED_POINTS:
            return []
        by_path = {
            (np.rint(path / (_SAME_PLACE * self.scene.unit)) + 0.0).tobytes(): name
            for name, path in self.scene.points.items()
            if name not in self.scene.hidden
        }
        return list(by_path.values())

    def _label(self, text: str, colour: str) -> Annotation:
        halo = [withStroke(linewidth=2.2, foreground="white")]
        where = {"textcoords": "data", "ha": "center", "va": "center", "annotation_clip": False}
        label = _Name(text, (0, 0), (0, 0), color=colour, zorder=7, path_effects=halo, clip_on=False, **where)  # type: ignore[arg-type]
        label.rivals = tuple(self._names) if self.scene.spatial else ()  # in a plane, each has a clear side
        label.set_in_layout(False)
        self._names.append(label)
        self.axes.add_artist(label)
        return label

    def _arrow(self, load: Arrow) -> FancyArrowPatch:
        style = "-|>,head_length=5,head_width=2.5"
        arrow = FancyArrowPatch((0, 0), (1, 1), arrowstyle=style, color=ALARM, lw=1.4, shrinkA=0, shrinkB=2, zorder=5)
        self.axes.add_artist(arrow)
        return arrow

    def _ends(self, load: Arrow, row: int) -> Floats:
        """A force points at its place. A torque in the plane curls around it, and one in space lies along its axis."""
        sizes = np.linalg.norm(load.vector, axis=1)
        peak = np.quantile(known, 0.9) if len(known := sizes[np.isfinite(sizes) & (sizes > 0)]) else math.nan
        if not sizes[row] > _NO_LOAD * peak:
            return np.full((2, 2), np.nan)
        at, way = load.at[row], load.vector[row] / sizes[row]
        if load.torque and not self.scene.spatial:
            return self.project(at + 3.5 * self.scene.unit * np.array([[way[2], 0.5, 0], [-way[2], 0.5, 0]]))
        return self.project(np.array([at - _ARROW * self.scene.size * np.clip(sizes[row] / peak, 0.45, 1) * way, at]))

    def _draw_triad(self, camera: Floats) -> None:
        """The world's axes, which are also the scale."""
        wish = 0.16 * (self.high - self.low).max()
        arm = max(x for x in 10.0 ** math.floor(math.log10(wish)) * np.array([1, 2, 5]) if x <= wish * _ROUND_LENGTH)
        tips = arm * camera[:2].T
        origin = self.low - [tips[:, 0].max() * 0.5, -tips[:, 1].min() + 0.3 * arm]
        for name, tip in zip("xyz", tips):
            self.axes.add_artist(Line2D(*np.array([origin, origin + tip]).T, color=GREY, lw=1))
            self.axes.text(*(origin + tip * 1.25), name, color=GREY, ha="center", va="center")  # type: ignore[call-arg]
        foot = origin + np.array([0, min(1.25 * tips[:, 1].min(), 0) - 0.35 * arm])
        self.axes.text(foot[0], foot[1], f"each {arm:g} {self.unit}", color=GREY, ha="center", va="top", size=8)
        self.low = np.minimum(self.low, foot - [arm, 0.3 * arm])

    def _clear_side(self, point: str, row: int) -> Floats:
        """The direction from a point in which its name is farthest from all that meets there."""
        here, scene = self.places[point][row], self.scene
        others = [other for body in self.owners[point] if body != GROUND for other in self.bodies[body].points]
        arms = [self.places[other][row] - here for other in others]
        for load in scene.loads:
            tail, head = self._ends(load, row) - here
            if np.allclose(load.at[row], scene.points[point][row]):
                arms.append(tail)
            elif np.linalg.norm(tail) < _CROWDED * self.reach:
                arms += [tail, head]
        for shape in self._fittings[point]:
            turned = scene.frames[shape.frame].axes[row]
            ways = [shape.down] * 2 if isinstance(shape, Support) else [shape.axis, -shape.axis]
            arms += [self.project(turned @ way) for way in ways]
        nearness = np.array(
            [_WAYS @ arm / size for arm in arms if (size := np.linalg.norm(arm)) > _END_ON] or [0 * _WAYS[:, 0]]
        )
        return np.asarray(_WAYS[np.argmin(nearness.max(axis=0) + 0.3 * nearness.sum(axis=0) - _WAYS @ [0.05, 0.1])])

    def show(self, row: int) -> list[Artist]:
        """Pose it. Returns all that moves, from back to front."""
        moving = list(self.painter.show(row))
        for load, arrow, label in self.arrows:
            tail, head = self._ends(load, row)
            for artist in (arrow, label):
                artist.set_visible(bool(np.isfinite(tail).all() and (tail != head).any()))
            if arrow.get_visible():
                curls = load.torque and not self.scene.spatial
                arrow.set_positions(tail, head)
                arrow.set_connectionstyle("arc3", rad=0.6 * np.sign(load.vector[row, 2]) * curls)
                side = 1.6 if curls else 0.7 if tail[1] >= head[1] - self.u else -0.7
                place = ((tail + head) / 2 if curls else tail) + np.array([0, side * self.reach])
                gap = min((math.dist(place, self.places[point][row]) for point in self.labels), default=math.inf)
                aside = gap < _ON_POINT * self.reach and not self.scene.spatial  # or it would seem to name that point
                place = (tail + head) / 2 + self.u * np.array([1, 1]) if aside else place
                label.set(position=tuple(place), ha="left" if aside else "center")
            moving += [arrow, label]
        for point, label in self.labels.items():
            label.set_position(tuple(self.places[point][row] + self.reach * self._clear_side(point, row)))
        return [*moving, *self.labels.values()]

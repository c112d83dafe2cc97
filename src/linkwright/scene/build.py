"""A scene of a motion, of some states, or of a model as it stands."""

from collections.abc import Sequence

import numpy as np

from linkwright.algebra.expr import Scalar
from linkwright.analyses.assembly import NoAssembly, assemble
from linkwright.analyses.instance import Instance
from linkwright.errors import AnalysisError
from linkwright.model.model import Model
from linkwright.results.motion import Motion
from linkwright.scene.efforts import effort_shapes, load_arrows, stop_shapes
from linkwright.scene.gearing import gearing_shapes
from linkwright.scene.links import body_shapes, point_shapes, traced_points
from linkwright.scene.pairs import gaps, joint_shapes
from linkwright.scene.shapes import Floats, Gap, Scene
from linkwright.scene.stage import Stage


def of_motion(motion: Motion) -> Scene:
    """A row for each of the motion's."""
    instance = motion.source.instance  # type: ignore[attr-defined]
    return _scene(Stage(instance, motion.source.values, len(motion)), solved=True)


def of_states(instance: Instance, states: Floats, open_parts: list[str] | None = None) -> Scene:
    """A row for each state in `states`, (rows, state size). With `open_parts`, the first row's gaps are marked."""

    def read(roots: Sequence[Scalar]) -> Floats:
        function = instance.compiled(roots)
        return function.over(function.bind(instance.values), np.ascontiguousarray(states.T))

    with np.errstate(all="ignore"):
        return _scene(Stage(instance, read, len(states)), False, open_parts)


def of_failure(error: NoAssembly) -> Scene:
    """The nearest that the loops come to closing, with the gaps."""
    return of_states(error.instance, error.state[None], error.parts)


def of_model(model: Model) -> Scene:
    """One row: the start pose; or, if there is none, the nearest to one, or else the sketch."""
    try:
        assembly = assemble(model)
    except NoAssembly as error:
        return of_failure(error)
    except AnalysisError:
        instance = Instance(model)
        state = np.zeros(instance.system.state_size)
        state[instance.system.Q] = instance.constants(instance.system.sketch)
        return of_states(instance, state[None])
    return of_states(assembly.instance, assembly.state[None])


def _scene(stage: Stage, solved: bool, open_parts: list[str] | None = None) -> Scene:
    anchors: dict[str, list[Floats]] = {
        joint.at: [] for joint in stage.mechanism.joints.values() if joint.type == "slot" and joint.at
    }
    joints = [*joint_shapes(stage), *gearing_shapes(stage), *stop_shapes(stage)]
    shapes = [*body_shapes(stage, joints), *joints, *effort_shapes(stage, anchors), *point_shapes(stage, anchors)]
    return Scene(
        spatial=stage.spatial,
        rows=stage.rows,
        size=stage.size,
        unit=stage.unit,
        travels=stage.travels,
        up=stage.up,
        bodies=list(stage.instance.system.moving),
        frames=stage.frames,
        shapes=shapes,
        points=stage.points,
        traced=traced_points(stage),
        loads=list(load_arrows(stage, solved)),
        gaps=[] if open_parts is None else _widest(list(gaps(stage, open_parts))),
    )


def _widest(found: list[Gap]) -> list[Gap]:
    """A joint that is only twisted has a gap of no width, which is worth marking if there is no other."""
    widths = [np.linalg.norm(gap.b - gap.a) for gap in found]
    return [gap for gap, width in zip(found, widths) if width >= 0.01 * max(widths)]

"""A compiled MJCF model at the pose that it starts from, with a name for each of its parts."""

import re
from typing import Any

import mujoco
import numpy as np

from linkwright import limits
from linkwright.algebra.rank import least_squares, null_space
from linkwright.errors import ModelError, listing
from linkwright.formats.importing.description import ROUNDING, Floats

KINDS = {0: "free", 1: "ball", 2: "slide", 3: "hinge"}  # by MuJoCo's number
UNLIMITED = 1e9  # MuJoCo's limits have two ends, so files put one this far away
_PACER_INERTIA = 1e3  # times the mass of its body
_CLOSED = 1e-14  # m or rad: a loop with a smaller gap is closed, but for rounding
_ON_LIMIT = 1e-9  # m or rad: a pose that is beyond a limit by less is on it
_LOOPS = (int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD))
_LIMITS = ("LIMIT_JOINT", "LIMIT_TENDON")
_NEWTON_STEPS = 200
_LONGEST_STEP = 0.2  # m or rad: short enough to stay on the branch
_IDLE_ROW = 1e-9  # of the largest row: a smaller one binds nothing


class Source:
    def __init__(self, model: Any) -> None:
        if model.nv > limits.MJCF_FREEDOMS:
            raise ModelError(f"This file's joints have more than the limit of {limits.MJCF_FREEDOMS:,} freedoms.")
        self.model, self.data = model, mujoco.MjData(model)
        self.notes: list[str] = []
        self.left_out: dict[str, list[str]] = {}  # names, by what of them is left out
        self.bodies = self._names(model.body, model.nbody, ["body"] * model.nbody)
        self.joints = self._names(model.joint, model.njnt, [f"{self.bodies[i]}_joint" for i in model.jnt_bodyid])
        self.sites = self._names(model.site, model.nsite, [f"{self.bodies[i]}_site" for i in model.site_bodyid])
        self.tendons = self._names(model.tendon, model.ntendon, ["tendon"] * model.ntendon)
        self.equalities = self._names(
            model.equality, model.neq, ["loop" if i in _LOOPS else "tie" for i in model.eq_type]
        )
        count = len(model.actuator_trntype)
        self.actuators = self._names(model.actuator, count, ["actuator"] * count)
        self.pacers = {joint for joint in range(model.njnt) if self._is_pacer(joint)}
        self.is_touchy = self.has("CONTACT") and bool((model.geom_contype | model.geom_conaffinity).any())
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        model.opt.jacobian = mujoco.mjtJacobian.mjJAC_DENSE
        self._go_to_start()

    @staticmethod
    def _names(part: Any, count: int, defaults: list[str]) -> list[str]:
        names = [part(i).name for i in range(count)]
        taken = set(names)
        for i, stem in enumerate(defaults):
            number = 1
            while not names[i]:
                if (name := stem + f"_{number}" * (number > 1)) not in taken:
                    names[i] = name
                    taken.add(name)
                number = max(number, i) + 1
        return names

    def has(self, feature: str) -> bool:
        """Whether the file's flags leave it on."""
        bits = mujoco.mjtDisableBit
        flags = int(getattr(bits, f"mjDSBL_{feature}"))
        if feature in ("CONTACT", "EQUALITY", "FRICTIONLOSS", "LIMIT"):
            flags |= int(bits.mjDSBL_CONSTRAINT)
        return not self.model.opt.disableflags & flags

    @property
    def has_passive_forces(self) -> bool:
        """With both springs and dampers off, MuJoCo leaves out every passive force."""
        return self.has("SPRING") or self.has("DAMPER")

    def omit(self, what: str, name: str) -> None:
        self.left_out.setdefault(what, []).append(name)

    def kind(self, joint: int) -> str:
        return KINDS[self.model.jnt_type[joint]]

    def ends(self, limited: bool, span: Floats, margin: float) -> tuple[float | None, float | None]:
        """Of a joint's or a tendon's range."""
        if not limited or not self.has("LIMIT"):
            return None, None
        low, high = span[0] + margin, span[1] - margin
        return (low if low > -UNLIMITED / 2 else None), (high if high < UNLIMITED / 2 else None)

    def _is_pacer(self, joint: int) -> bool:
        """The export writes each function of time as a heavy slide of this name, on a body of its own."""
        model, body = self.model, self.model.jnt_bodyid[joint]
        is_alone = model.body_parentid[body] == 0 and model.body_jntnum[body] == 1 and body not in model.body_parentid
        is_heavy = model.dof_armature[model.jnt_dofadr[joint]] > _PACER_INERTIA * model.body_mass[body]
        is_named = re.fullmatch(r"pacer( \d+)?", self.joints[joint])
        is_tied = any(
            (kind == int(mujoco.mjtEq.mjEQ_JOINT) and joint in pair) or (kind in _LOOPS and body in pair)
            for kind, *pair in (zip(model.eq_type, model.eq_obj1id, model.eq_obj2id) if is_named else ())
        )
        return bool(is_named and not is_tied and is_alone and is_heavy and self.kind(joint) == "slide")

    def _go_to_start(self) -> None:
        """The keyframe `start`, or else the file's own pose. If that is beyond a limit, the first keyframe."""
        model, data = self.model, self.data
        keys = [model.key(i).name or f"number {i + 1}" for i in range(model.nkey)]
        mujoco.mj_fwdPosition(model, data)
        is_beyond = (data.efc_pos[self._rows(*_LIMITS)] < -_ON_LIMIT).any()
        if chosen := "start" if "start" in keys else keys[0] if keys and is_beyond else None:
            mujoco.mj_resetDataKeyframe(model, data, keys.index(chosen))
            self.notes.append(f"It starts from the keyframe {chosen}.")
        if others := [key for key in keys if key != chosen]:
            self.notes.append(f"Left out: the keyframes {listing(others)}.")
        before = data.qpos.copy()
        rounding = ROUNDING * float(np.ptp(data.xpos, axis=0).max() or 1.0)
        if self._close(within_limits=True) > rounding:
            data.qpos = before
            if (gap := self._close(within_limits=False)) > rounding:
                self.notes.append(
                    f"The source's equalities disagree by {gap:.2g} (m or rad). Its loops were made to fit."
                )
        if (move := abs(data.qpos - before).max(initial=0.0)) > ROUNDING:
            self.notes.append(f"To meet the equalities and limits, joints were moved by up to {move:.2g} (m or rad).")

    def _rows(self, *kinds: str) -> Any:
        return np.isin(self.data.efc_type, [int(getattr(mujoco.mjtConstraint, f"mjCNSTR_{kind}")) for kind in kinds])

    def _jacobian(self, rows: Any) -> Floats:
        count, width = self.data.nefc, self.model.nv  # its array has room for rows that turned out to be empty
        return np.array(self.data.efc_J[: count * width].reshape(count, width)[rows])

    def _close(self, within_limits: bool) -> float:
        """MuJoCo's constraints are soft, so a pose may miss them. Moves to one that does not, and returns the gap."""
        model, data = self.model, self.data
        for steps_left in reversed(range(_NEWTON_STEPS)):
            mujoco.mj_fwdPosition(model, data)
            misses, rows = data.efc_pos - data.efc_margin, self._rows("EQUALITY")
            beyond = misses * self._rows(*_LIMITS)
            if within_limits and beyond.any():  # one at a time, since a loop may not let two be met at once
                rows[beyond.argmin()] = True
            gap = float(abs(misses[rows]).max(initial=0.0))
            if gap < _CLOSED or not steps_left:
                break
            step = least_squares(self._jacobian(rows), -misses[rows], ROUNDING, relative=True)
            if abs(step).max() < _CLOSED:
                break
            mujoco.mj_integratePos(model, data.qpos, step, min(1.0, _LONGEST_STEP / abs(step).max()))
        return gap

    def free_motions(self) -> Floats:
        """As columns: the joints' speeds that the equalities allow, with time held still."""
        held = np.eye(self.model.nv)[[self.model.jnt_dofadr[joint] for joint in self.pacers]]
        rows = np.vstack([self._jacobian(self._rows("EQUALITY")), held])
        sizes = np.linalg.norm(rows, axis=1)
        rows = rows[sizes > _IDLE_ROW * sizes.max(initial=0.0)]
        return null_space(rows, ROUNDING, relative=True)

"""A run that the caller steps, changing parameters between the steps."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.analyses.cam_sense import refuse_unstated_sense
from linkwright.analyses.simulate import Value, check_tolerance, motion_of
from linkwright.errors import AnalysisError, LinkwrightError, ModelError
from linkwright.limits import LARGEST_NUMBER, TOLERANCE
from linkwright.model import writer
from linkwright.model.model import Model, expect_model, locating_errors
from linkwright.results.motion import Motion
from linkwright.solver.dynamics.held import Reader
from linkwright.solver.dynamics.initial_state import initial_state
from linkwright.solver.dynamics.stepped import SteppedRun
from linkwright.solver.output.record import Record
from linkwright.solver.output.sampling import expression

_SHORTEST = 1e-10  # of the time so far: a shorter step would be lost in the clock's rounding
_LONGEST = 1e9  # in seconds
_DESIGN = ("optimize", "tolerances")  # the sections that name parameters, and that no run reads


class Simulation:
    """A run from `[start]` that goes on one `step` at a time. `simulation["arm.angle"]` reads the present, in SI.

    Contacts, friction and states carry on from step to step. The steps may have any length, and do not set the
    accuracy, which is that of `simulate`.
    """

    def __init__(self, model: Model, *, tolerance: float = TOLERANCE) -> None:
        expect_model(model)
        check_tolerance(tolerance)
        self.model, self._tolerance = model, tolerance
        self._times = [0.0]
        self._lost = 0.0  # what rounding has left out of the sum of the steps
        self._changes: list[dict[str, float]] = []  # at each step
        self._failure: BaseException | None = None
        with model.source:
            self._begin(model, frozenset())

    def __repr__(self) -> str:
        return f"<Simulation of {self.model.name!r} at t = {self.time:g} s>"

    @property
    def time(self) -> float:
        return self._times[-1]

    def _begin(self, model: Model, inputs: frozenset[str]) -> None:
        """Any steps so far are taken again, since another input makes another system of equations."""
        run = SteppedRun(initial_state(model), self._tolerance)
        for end, changes in zip(self._times[1:], self._changes):
            run.held.change(changes)
            run.advance(end)
        self._run, self._inputs = run, inputs
        self._readers: dict[str, Reader] = {}

    def step(self, dt: Value, /, **parameters: Value) -> None:
        """Go on by `dt`, with these parameters held. Each keeps its value until another is given.

        A number is in SI, and text may have a unit.
        """
        if self._failure:
            raise self._stopped()
        now = self._times[-1]
        if type(dt) is not float or not _SHORTEST * now < dt < _LONGEST:
            dt = self._duration(dt)
        changes: dict[str, Any] = parameters
        for name, value in changes.items():
            if not (isinstance(value, float) and abs(value) < LARGEST_NUMBER and name in self._inputs):
                changes = self._taken_as_inputs(parameters)
                break
        end = now + (dt := dt + self._lost)
        try:
            self._run.held.change(changes)
            self._run.advance(end)
        except BaseException as error:  # after Ctrl-C too, the run is somewhere within the step
            self._failure = error
            with self.model.source:
                raise
        self._lost = dt - (end - now)
        self._times.append(end)
        self._changes.append(changes)

    @locating_errors
    def _duration(self, raw: object) -> float:
        dt = self.model.value("dt", raw, dim.TIME)
        if not _SHORTEST * self.time < dt < _LONGEST:
            raise ModelError(f"dt must be more than {_SHORTEST * self.time:g} s and less than 1e9 s, not {raw!r}.")
        return dt

    @locating_errors
    def _taken_as_inputs(self, parameters: Mapping[str, Any]) -> dict[str, float]:
        """Their values in SI."""
        given = {name: x.item() if isinstance(x, np.ndarray) and x.size == 1 else x for name, x in parameters.items()}
        values = {name: self._value(name, raw) for name, raw in given.items()}
        if not self._inputs.issuperset(values):
            model = self.model
            for name in sorted(inputs := self._inputs.union(values)):
                model = _with_held(model, name)
            self._begin(model, inputs)
        return values

    def _value(self, name: str, raw: object) -> float:
        self.model.unit_of(name)  # which refuses any name but a parameter's
        if isinstance(raw, str) or hasattr(raw, "magnitude"):
            return self.model.parameter_value(name, name, raw)
        return self.model.value(name, raw, dim.NUMBER)

    def __getitem__(self, name: str) -> float:
        """A quantity or an expression, as the last step has left it. A force that is undetermined is NaN."""
        if self._failure:
            raise self._stopped()
        return (self._readers.get(name) or self._new_reader(name))()[0]

    @locating_errors
    def _new_reader(self, name: str) -> Reader:
        if not isinstance(name, str):
            raise ModelError(f'Read one quantity by its name, as in simulation["arm.angle"], not {name!r:.40}.')
        resolved = expression(self._run.held.workspace, name)
        if any(node.op in ("initial", "rate") for node in ex.nodes_of([resolved], ex.SUPPLIED)):
            raise ModelError(f"{name} needs more than the present, through initial() or rate(). Read it from motion().")
        self._readers[name] = self._run.held.reader((resolved,))
        return self._readers[name]

    def _stopped(self) -> AnalysisError:
        return AnalysisError(
            f"The simulation stopped in its step from t = {self.time:g} s, and cannot go on. motion() has the steps "
            f"before that. {self._failure}".strip()
        )

    @locating_errors
    def motion(self) -> Motion:
        """The result so far, checked as that of `simulate` is. It has a row at the start, and one after each step."""
        if not self._changes:
            raise ModelError("There is no motion yet. Take a step first.")
        self._run.close_chunk()
        motion = motion_of(list(self._run.trajectories), np.array(self._times))
        motion.assumptions += self._run.run.started.assumed
        refuse_unstated_sense(motion)
        return motion


def is_held(motion: Motion, name: str) -> bool:
    """Whether a column reads only states that have no rate, so that it keeps each value until it jumps to the next."""
    if not isinstance(motion.source, Record):
        return False
    workspace = motion.source.workspace
    states = [expression(workspace, key) for key, state in workspace.mechanism.states.items() if ex.is_zero(state.rate)]
    held = set(ex.nodes_of(states))
    return bool(held) and all(x.args or x in held for x in ex.nodes_of([expression(workspace, name)], ex.VARYING))


def _with_held(model: Model, name: str) -> Model:
    """The model with a state that has no rate, in place of a parameter."""
    keys = {key.lower(): table for key, table in model.to_dict().items() if key.lower() not in _DESIGN}
    keys.setdefault("states", {})[name] = {"rate": 0, "start": keys["parameters"].pop(name)}
    try:
        held = model.rewritten(writer.dumps(keys))
        initial_state(held)
    except LinkwrightError as error:
        raise ModelError(
            f"{name} cannot change during a run. One that does may be in a load, a spring's effort, a motor's law, a "
            f"state or an output, but not in another parameter or any other constant. As a state, it gives: {error}",
            key=f"parameters.{name}",
        ) from None
    return held

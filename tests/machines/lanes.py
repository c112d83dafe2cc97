"""The law that a design gets the same numbers in a lane as alone, whatever is in the other lanes."""

import numpy as np

from linkwright.design.batch import Job
from linkwright.design.bulk.route import Route
from linkwright.design.parameters import choose
from linkwright.design.trial import Question, Run
from linkwright.solver.workspace import system_of
from machines.checker import Disagreement
from machines.designs import DESIGNED, Family
from machines.routes import some_columns, unless_refused
from machines.trial import agree, applies

_SHARES = np.linspace(-0.02, 0.02, 11)  # more than fill the lanes, so that some are used again
_KINDS = "max", "min", "mean", "rms", "first", "last"


def in_a_lane_and_alone(trial, dice):
    """A study would sweep alone whatever differs on its sample. So this asks the block itself."""
    applies(trial.is_swept, "it cannot be swept")
    measures = tuple(f"{dice.choice(_KINDS)}({name})" for name in some_columns(trial, dice, 3))
    family = Family(trial, dice, DESIGNED)
    designs = (family.value + family.step * _SHARES)[:, None]
    with unless_refused("a design is refused"):
        model, parameters = choose(family.model, ["varied"], "vary")
        study = Job.of(model, parameters, Question(Run(), measures), (float(designs[6, 0]),)).trial()
        sample = study.answer(study.design(designs[6]))
    applies(sample.record.workspace.system is system_of(study.base), "its structure changes")
    route = Route(study, sample)
    applies(route.is_possible(), "its designs go alone")
    together = route.together(designs)
    applies(len(regular := np.flatnonzero(~np.isnan(together).any(axis=1))), "every design is struck off")
    one = dice.choice(regular.tolist())
    alone, note = study.outcome(designs[one].tolist())
    for measure, found, expected in zip(measures, together[one], alone):
        agree("a design in a lane", f"{measure} by {family.path} {note}", found, expected, 1e-8)
    if not np.array_equal(route.together(designs[[one]])[0], together[one]):
        raise Disagreement("a design depends on its company", f"{measures} by {family.path}")


in_a_lane_and_alone.share = 0.1

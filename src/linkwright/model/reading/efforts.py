"""A file's efforts together: each that is solved for needs an equation, and none is friction unless declared."""

from collections.abc import Iterator, Sequence

from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import substitute
from linkwright.errors import ModelError, listing, plural
from linkwright.forces.base import ForceElement
from linkwright.forces.drives import Drive
from linkwright.forces.friction import signs_of_speed
from linkwright.forces.gearbox import Geared
from linkwright.forces.loads import Load
from linkwright.forces.motors import Motor
from linkwright.model.parts import Mechanism
from linkwright.readings import Assumption, Edit, Reading


def check_efforts(elements: Sequence[ForceElement]) -> None:
    drives = [each for each in elements if isinstance(each, Drive)]
    motors = [each for each in elements if isinstance(each, Motor)]
    greatest = [each for each in elements if isinstance(each, Load) and each.is_greatest]
    unknown = [each for each in elements if each.is_unknown and each not in greatest]
    if motors:
        _check_motors(motors, drives, unknown)
    if greatest:
        _check_greatest([*greatest, *unknown], motors or drives)
    stated = [drive for drive in drives if drive.effort is not None]
    if len(unknown) != len(stated):
        raise ModelError(
            f"Each unknown load (solve = true) needs one drive that states its effort. Unknown loads: "
            f"{listing(each.name for each in unknown) or 'none'}. "
            f"Drives with an effort: {listing(each.name for each in stated) or 'none'}. "
            "A given force or torque that moves the mechanism belongs under [loads].",
            key=(unknown or stated)[-1].key,
        )


def friction_assumed(mechanism: Mechanism) -> Iterator[Assumption]:
    """A force that reverses with the motion is a load. Release 0.2.0 took it for friction, beside any other load."""
    reversing = {element: _reversing_signs(element) for element in mechanism.applied if not element.rubs}
    is_alone = all(
        signs and not any(element.constants) and all(map(ex.is_zero, _forces_with(element, signs, 0.0)))
        for element, signs in reversing.items()
    )
    for element, signs in reversing.items():
        if signs and mechanism.drives and not is_alone:
            former = Reading("as friction", (Edit(True, (element.section, element.name, "friction")),), ("0.2.0",))
            said = (
                f"The work against {element.name} is taken as useful work, so it does not lower the efficiency. "
                f"If {element.name} is friction, add friction = true to it."
            )
            yield Assumption("friction", element.key, said, former=former)


def _reversing_signs(element: ForceElement) -> list[ex.Expr]:
    """Those with which it acts on both strokes."""
    switches = [node for node in ex.nodes_of(element.formulas, ex.SWITCH) if node.op in ("sign", "piece")]
    within = signs_of_speed(arg for node in switches for arg in node.args)
    signs = [sign for sign in signs_of_speed(element.formulas) if sign not in within]
    return [x for x in signs if not any(all(map(ex.is_zero, _forces_with(element, [x], way))) for way in (1.0, -1.0))]


def _forces_with(element: ForceElement, signs: Sequence[ex.Expr], value: float) -> list[ex.Scalar]:
    return substitute(element.formulas, dict.fromkeys(signs, value))


def _counted(elements: Sequence[ForceElement], noun: str) -> str:
    return f"{plural(len(elements), noun)} ({listing(each.name for each in elements)})" if elements else f"no {noun}"


def _check_motors(motors: Sequence[Motor], drives: Sequence[Drive], unknown: Sequence[ForceElement]) -> None:
    if len(motors) != len(drives):
        few = len(motors) < len(drives)
        advice = "Add a motor." if few else "Add a drive, or remove a motor. A known effort goes under [loads]."
        raise ModelError(
            f"Too {'few' if few else 'many'} motors: the file has {_counted(motors, 'motor')} and "
            f"{_counted(drives, 'drive')}. The drives say how the mechanism moves, and each needs one motor. {advice}",
            key=motors[-1].key,
        )
    if unknown:
        raise ModelError.at(
            f"{unknown[0].key}.solve", 'with [motors], give them a max_effort, and write solve = "max" here.'
        )
    for drive in drives:
        if drive.effort is not None or drive.ratio is not None or drive.ratings:
            raise ModelError.at(
                drive.key,
                "with [motors] in the file, a drive only says how the mechanism moves. "
                "It has no effort, and a gearbox or a limit belongs to a motor.",
            )


def _check_greatest(solved: Sequence[ForceElement], actuators: Sequence[Geared]) -> None:
    if len(solved) > 1:
        raise ModelError.at(
            f"{solved[1].key}.solve",
            f"{solved[0].name} is as great as the limits allow, so no other load can be unknown. Give this one a size.",
        )
    if not any(each.ratings for each in actuators):
        raise ModelError.at(
            f"{solved[0].key}.solve",
            "nothing limits this load. Give a drive or a motor a max_effort.",
        )

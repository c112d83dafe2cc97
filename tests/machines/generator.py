"""Makes the keys of a valid model from a seed."""

import pickle
from hashlib import blake2s

from machines import fittings, limbs, ties
from machines.draft import Draft, Limb, Unfit, require

TRIES = 30


def attempt(m, change):
    """Makes a change, and takes it back if it turns out not to fit. Says whether it did."""
    rng = vars(m).pop("rng")
    before, m.rng = pickle.dumps(vars(m)), rng
    try:
        change()
    except Unfit:
        vars(m).update(pickle.loads(before))
        return False
    return True


def insist(m, change):
    require(any(attempt(m, change) for _ in range(TRIES)))


def use(m, registry, *arguments):
    """Each feature draws its own lot. So a new one changes only the machines that it comes to be in."""
    draw = m.rng.random()

    def lot(feature):
        return (int.from_bytes(blake2s(f"{draw} {feature.__name__}".encode()).digest()) / 2**256) ** (
            1 / feature.weight
        )

    max((each for each in registry if (each.space if m.spatial else each.plane)), key=lot)(m, *arguments)


def add_limb(m):
    is_first, parent = not m.moving, m.pick(m.solid)
    near = m.place(m.pick(m.points_of(parent))) if m.points_of(parent) else 0.0
    limb = Limb(m.body(), parent, near + m.offset(1))
    use(m, limbs.MOUNTS, limb)
    require(limb.twists or not is_first)

    def take_freedom():
        is_last = len(limb.twists) == 1
        if is_first and is_last and not m.free and not m.section("drives"):  # something must move
            ways = [ties.drive] if m.is_driven else [ties.release]
        else:
            ways = [None] * (2 if is_first else 5) + [ties.drive] + [ties.release] * 3 * (not m.is_driven)
        way, twists = m.pick(ways), limb.twists
        try:
            way(m, limb) if way else use(m, ties.TIES, limb)
            require(limb.twists or m.free or m.section("drives"))
        except Unfit:
            limb.twists = twists
            raise

    while limb.twists:
        insist(m, take_freedom)
    m.positions += limb.positions


def build(m):
    for _ in range(m.pick([1, 1, 1, 2, 2, 2, 2, 3])):
        insist(m, lambda: add_limb(m))
    for _ in range(m.pick([1, 2, 3, 4])):
        insist(m, lambda: use(m, fittings.FITTINGS))
    for body in m.moving:
        insist(m, lambda body=body: fittings.mass(m, body))
    for _ in range(m.pick([0, 0, 1, 2])):
        attempt(m, lambda: use(m, fittings.FINISHES))
    if m.chance(0.92):  # the search for rounded geometry costs more than all the rest
        m.keys["exact"] = True
    if m.chance(0.8):
        m.keys["gravity"] = m.values(6, "m/s^2")
    if not m.points_of("ground") and m.chance(0.5):
        m.point(m.offset(1), "ground")


def machine(seed):
    """The keys of a model, and whether it can be swept."""
    m = Draft(seed)
    while not attempt(m, lambda: build(m)):
        pass
    if not m.points_of("ground"):
        del m.keys["bodies"]["ground"]
    return m.keys, m.is_driven

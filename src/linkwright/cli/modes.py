"""The commands modes and linearize."""

from typing import Annotated

import typer

from linkwright.cli.options import File, Json, Set, open_model, show


def modes(file: File, changes: Set = None, json: Json = False) -> None:
    """Equilibrium, frequencies, damping, stability and mode shapes."""
    model = open_model(file, changes)
    from linkwright.analyses.modes import modes
    from linkwright.presentation.modes import describe_modes

    result = modes(model)
    show(result, json, describe_modes)


def linearize(
    file: File,
    inputs: Annotated[
        list[str] | None, typer.Option("--input", metavar="PARAMETER", help="An input u. Repeatable.")
    ] = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option("--output", metavar="QUANTITY", help="An output y; by default the states. Repeatable."),
    ] = None,
    frequencies: Annotated[
        list[str] | None, typer.Option("--frequency", metavar="HZ", help="Give the response at it. Repeatable.")
    ] = None,
    about: Annotated[
        str | None, typer.Option(metavar="start", help="About the start pose, and not the nearest equilibrium.")
    ] = None,
    trim: Annotated[
        list[str] | None,
        typer.Option(metavar="PARAMETER", help="Solve for it, so that the start stays as it is. Repeatable."),
    ] = None,
    changes: Set = None,
    json: Json = False,
) -> None:
    """The matrices A, B, C and D about an operating point, and the frequency response."""
    model = open_model(file, changes)
    from linkwright.analyses.linearize import linearize
    from linkwright.presentation.linear import describe_linear

    result = linearize(
        model, inputs or (), outputs or (), about=about, trim=trim or (), frequencies=frequencies or None
    )
    show(result, json, describe_linear)


COMMANDS = (modes, linearize)

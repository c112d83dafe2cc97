"""The commands plot and export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from linkwright.cli.grids import GridValues, grid_of, refuse_beside
from linkwright.cli.options import BothWays, File, Json, Set, Settle, open_model, print_json, progress_bar, spare
from linkwright.errors import AnalysisError, ModelError

if TYPE_CHECKING:
    from linkwright.model.model import Model
    from linkwright.results.motion import Motion

Text = str | None
Duration = Annotated[Text, typer.Option(metavar="TIME", help="Simulate for this long, in place of a sweep.")]
Drive = Annotated[Text, typer.Option(metavar="NAME", help="Sweep this drive alone, and hold the rest.")]
From = Annotated[Text, typer.Option("--from", metavar="VALUE", help="Where the sweep begins.")]
To = Annotated[Text, typer.Option("--to", metavar="VALUE", help="Where the sweep ends.")]
Steps = Annotated[int | None, typer.Option(metavar="N", help="Draw through N + 1 rows; 720 by default.")]
Trace = Annotated[list[str] | None, typer.Option(metavar="POINT", help="Draw this point's path. Repeatable.")]
STEPS = 720


def plot(
    file: File,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[COLUMN]...", help="Names, patterns such as 'rod.*', or expressions.", show_default=False
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="A .png, .svg, .pdf or .gif; NAME.png by default."),
    ] = None,
    columns: Annotated[list[str] | None, typer.Option("--columns", "-c", metavar="NAMES", help="More columns.")] = None,
    x: Annotated[
        Text, typer.Option("--x", metavar="COLUMN", help="What goes across; the drive or time by default.")
    ] = None,
    duration: Duration = None,
    periodic: Annotated[bool, typer.Option("--periodic", help="Draw one cycle of steady running.")] = False,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="PARAMETER", help="Draw the columns' Bode diagram for this input. Repeatable."),
    ] = None,
    drive: Drive = None,
    start: From = None,
    stop: To = None,
    steps: Steps = None,
    static: Annotated[bool, typer.Option("--static", help="Sweep without inertia and viscous damping.")] = False,
    both_ways: BothWays = False,
    settle: Settle = False,
    grid: GridValues = None,
    maps: Annotated[
        bool | None, typer.Option(help="Draw a grid as maps, or else as families of curves.", show_default=False)
    ] = None,
    workspace: Annotated[Text, typer.Option(metavar="POINT", help="Draw where this point can go.")] = None,
    diagram: Annotated[
        list[str] | None,
        typer.Option(metavar="BODY", help="Draw its axial force, shear and bending at its worst pose. Repeatable."),
    ] = None,
    mechanism: Annotated[
        bool | None, typer.Option(help="Draw it; by default in a GIF, or if no column is named.", show_default=False)
    ] = None,
    no_curves: Annotated[bool, typer.Option("--no-curves", help="Draw the mechanism alone.")] = False,
    pose: Annotated[
        Text, typer.Option(metavar="VALUE", help="Draw the mechanism at this value of the drive or time.")
    ] = None,
    trace: Trace = None,
    vectors: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Draw these as arrows along their paths: a load, a joint, rod.A or A.v."),
    ] = None,
    view: Annotated[
        tuple[float, float] | None, typer.Option(metavar="AZIMUTH ELEVATION", help="For a spatial model, in degrees.")
    ] = None,
    title: Annotated[Text, typer.Option(metavar="TEXT", help="In place of the model's name.")] = None,
    size: Annotated[tuple[float, float] | None, typer.Option(metavar="WIDTH HEIGHT", help="In inches.")] = None,
    dpi: Annotated[float | None, typer.Option(metavar="N", help="Pixels to the inch; 150, or 100 in a GIF.")] = None,
    seconds: Annotated[float, typer.Option(metavar="N", help="How long a GIF lasts.")] = 4.0,
    changes: Set = None,
    json: Json = False,
) -> None:
    """Curves and the mechanism, as PNG, SVG, PDF or an animated GIF."""
    output = output or Path(f"{file.stem}.png")
    model = open_model(file, changes)
    spare(file, output, model=model)
    from linkwright import plots
    from linkwright.model.values.parser import split_list

    plots.saving.format_of(output)
    named, looks = [*(names or []), *(columns or [])], {"output": output, "title": title, "size": size, "dpi": dpi}
    of_motion = {"--duration": duration, "--from": start, "--to": stop, "--pose": pose, "--trace": trace}
    of_more = {"--vectors": vectors, "--no-curves": no_curves, "--mechanism": mechanism, "--periodic": periodic}
    if diagram:
        drawn = {"columns": named, "--x": x, "--trace": trace, "--view": view, "--vectors": vectors}
        refuse_beside("--diagram", {**drawn, "--no-curves": no_curves, "--mechanism": mechanism})
    of_more |= {"--settle": settle, "--diagram": diagram}
    if maps is not None and not grid:
        raise ModelError("--maps and --no-maps are for a grid. Give one with --grid DRIVE=VALUES.")
    of_sweep = {"--drive": drive, "--static": static, "--both-ways": both_ways}
    if inputs:
        from linkwright.analyses.linearize import linearize

        others = {"--x": x, "--grid": grid, "--workspace": workspace, "--steps": steps, "--view": view}
        refuse_beside("--input", {**of_motion, **of_more, **of_sweep, **others})
        linear = linearize(model, inputs, [part for text in named for part in split_list(text)])
        linear.plot(output, title=title, size=size, dpi=dpi)
        _tell({"path": str(output), "columns": linear.outputs, "notes": linear.notes}, json)
        return
    if periodic:
        refuse_beside(
            "--periodic", {"--duration": duration, "--from": start, "--to": stop, "--settle": settle, **of_sweep}
        )
    if workspace is not None:
        from linkwright.analyses.grid import workspace as regions

        of_curves = {"columns": named, "--x": x, "--grid": grid, "--static": static, "--both-ways": both_ways}
        refuse_beside("--workspace", {**of_motion, **of_more, **of_curves})
        drives = [name.strip() for name in drive.split(",")] if drive else None
        regions.workspace(model, workspace, drives=drives, steps=steps).plot(view=view, **looks)
        _tell({"path": str(output), "columns": [], "notes": []}, json)
        return
    if grid:
        from linkwright.analyses.grid.sweep import sweep_grid

        refuse_beside("--grid", {**of_motion, **of_more, "--drive": drive, "--steps": steps, "--view": view})
        found = sweep_grid(model, grid_of(grid), static=static, both_ways=both_ways)
        _tell({"path": str(output), "columns": found.plot(*named, x=x, maps=maps, **looks).columns, "notes": []}, json)
        return
    subject, notes = _subject(
        model,
        duration,
        steps,
        periodic,
        drive=drive,
        start=start,
        stop=stop,
        static=static,
        both_ways=both_ways,
        settle=settle,
    )
    if diagram:
        captions = _draw_diagrams(subject, [body for text in diagram for body in split_list(text)], pose, looks)
        _tell({"path": str(output), "columns": [], "notes": [*notes, *captions]}, json)
        return
    picture = plots.plot(
        subject,
        *named,
        x=x,
        output=output,
        mechanism=mechanism,
        curves=not no_curves,
        pose=pose,
        trace=trace or None,
        vectors=vectors or (),
        view=view,
        title=title,
        size=size,
        dpi=dpi,
        seconds=seconds,
    )
    _tell({"path": str(output), "columns": picture.columns, "notes": [*notes, *picture.notes]}, json)


def _draw_diagrams(subject: "Model | Motion", bodies: list[str], pose: Text, looks: dict[str, Any]) -> list[str]:
    """Returns any notes on the motion, and the diagrams' captions."""
    from linkwright.plots.inner_forces import plot_diagrams
    from linkwright.results.motion import Motion
    from linkwright.scene.showing import default_motion

    motion, notes = (subject, []) if isinstance(subject, Motion) else default_motion(subject, STEPS)
    if motion is None:
        raise AnalysisError(" ".join(["There is no motion to find inner forces in.", *notes]))
    diagrams = [motion.diagram(body, pose) for body in bodies]
    plot_diagrams(diagrams, **looks)
    return [*notes, *(each.caption for each in diagrams)]


def export(
    file: File,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="A .dxf, .svg, .urdf, .xml for MJCF, or .csv for a cam."),
    ] = None,
    format: Annotated[
        Text, typer.Option(metavar="NAME", help="dxf, svg, csv, mjcf or urdf; by default the output's ending.")
    ] = None,
    parts: Annotated[bool, typer.Option("--parts", help="Lay the links side by side, for cutting.")] = False,
    width: Annotated[Text, typer.Option(metavar="LENGTH", help="Of the links.")] = None,
    hole: Annotated[Text, typer.Option(metavar="LENGTH", help="The diameter of the holes.")] = None,
    unit: Annotated[Text, typer.Option(metavar="NAME", help="The drawing's unit; by default the file's.")] = None,
    plane: Annotated[Text, typer.Option(metavar="NAME", help="Draw a spatial model as seen on xy, xz or yz.")] = None,
    trace: Trace = None,
    duration: Duration = None,
    drive: Drive = None,
    start: From = None,
    stop: To = None,
    steps: Steps = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Leave out a part that MJCF or URDF refuses. Repeatable.")
    ] = None,
    timestep: Annotated[Text, typer.Option(metavar="TIME", help="MuJoCo's time step.")] = None,
    profile: Annotated[
        Text, typer.Option(metavar="JOINT", help="Write this cam's profile alone, for the shop.")
    ] = None,
    cutter: Annotated[Text, typer.Option(metavar="LENGTH", help="Add the path of a cutter of this diameter.")] = None,
    error: Annotated[Text, typer.Option(metavar="LENGTH", help="Of a profile's chords; 0.001 mm by default.")] = None,
    changes: Set = None,
    json: Json = False,
) -> None:
    """DXF or SVG at true scale, a cam's profile, MJCF for MuJoCo, or URDF."""
    if output is None and format is None:
        raise ModelError("Say what to write: --output with a name that ends in .dxf, .svg, .xml or .urdf, or --format.")
    model = open_model(file, changes)
    from linkwright import formats as exports

    kind = exports.format_of(output or "", format)
    output = output or Path(f"{file.stem}.{'xml' if kind == 'mjcf' else kind}")
    spare(file, output, model=model)
    if kind in ("mjcf", "urdf") and any(option is not None for option in (duration, steps, drive, start, stop)):
        raise ModelError(
            f"{kind.upper()} holds the model and no motion, "
            "so it takes no --duration, --drive, --from, --to or --steps."
        )
    subject, notes = _subject(model, duration, steps, drive=drive, start=start, stop=stop)
    written = exports.export(
        subject,
        output,
        format=kind,
        parts=parts,
        trace=trace or None,
        width=width,
        hole=hole,
        unit=unit,
        plane=plane,
        without=without or (),
        timestep=timestep,
        profile=profile,
        cutter=cutter,
        error=error,
    )
    _tell(written.to_dict() | {"notes": [*notes, *written.notes]}, json)


def _subject(
    model: "Model", duration: Text, steps: int | None, periodic: bool = False, **sweeping: Any
) -> tuple["Model | Motion", list[str]]:
    """The motion that the options ask for, and notes on it. With no such option, the model itself."""
    from linkwright.analyses.simulate import simulate
    from linkwright.analyses.sweep import sweep
    from linkwright.scene.showing import default_motion
    from linkwright.solver.output.record import row_count

    count = STEPS if steps is None else row_count(steps) - 1
    if periodic:
        return simulate(model, periodic=True, steps=count), []
    if any(sweeping.values()):
        if duration is not None:
            raise ModelError(
                "--duration asks for a simulation, and --drive, --from, --to, --static, --settle and --both-ways "
                "for a sweep. Choose one."
            )
        return sweep(model, steps=count, **sweeping), []
    if duration is not None:
        with progress_bar("Simulating") as progress:
            return simulate(model, duration=duration, steps=count, progress=progress), []
    motion, notes = (None, []) if steps is None else default_motion(model, count)
    return (model, []) if motion is None else (motion, notes)


def _tell(fields: dict[str, Any], json: bool) -> None:
    from linkwright.presentation.text import paragraph, printable

    if json:
        print_json(fields)
    else:
        print(printable("\n".join([f"Wrote {fields['path']}", *map(paragraph, fields["notes"])])))


COMMANDS = (plot, export)

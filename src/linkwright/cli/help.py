"""What --help shows: the commands by their jobs, and one example of each."""

from typing import Any

from typer.core import TyperGroup

JOBS = {
    "Make a model": {
        "examples": "four_bar",
        "edit": "four_bar.toml",
        "import": "arm.urdf --drives",
        "synthesize": "path step.csv --output leg.toml",
        "upgrade": "four_bar.toml --output new.toml",
        "schema": "> linkwright.schema.json",
    },
    "See how it can move": {
        "check": "four_bar.toml",
        "branches": "four_bar.toml --pick 2 --output crossed.toml",
        "workspace": "pen_plotter.toml --point T",
        "screw": 'four_bar.toml coupler --at "30 deg"',
        "layers": "stacked_plates.toml",
    },
    "Find its motion and forces": {
        "sweep": 'slider_crank.toml --at "30 deg" --columns motor.effort',
        "simulate": 'oscillator.toml --duration "2 s" --csv run.csv',
        "modes": "quarter_car.toml",
        "linearize": "pid_arm.toml --input target --output arm.angle",
        "equations": "oscillator.toml --latex",
    },
    "Improve the design": {
        "study": 'four_bar.toml --vary a=30mm:40mm:5 --measure "range(B.x)"',
        "sensitivity": 'four_bar.toml --measure "range(rocker.angle)"',
        "tolerance": "straight_line.toml --column P --samples 100",
        "optimize": "counterweights.toml --starts 1",
    },
    "Show and share it": {
        "plot": "slider_crank.toml motor.effort --output torque.png",
        "report": "four_bar.toml",
        "view": "four_bar.toml",
        "export": "cam.toml --profile lift --output lift.dxf",
    },
}
EXAMPLES = {name: f"linkwright {name} {rest}" for job in JOBS.values() for name, rest in job.items()}
_WHOLE = 200  # characters of a command's summary, so that none is cut short


class ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, EXAMPLES))
        for job, names in JOBS.items():
            offered = [name for name in names if name in self.commands]
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].get_short_help_str(_WHOLE)) for name in offered]
                )


def epilog(name: str) -> str:
    """The example, after the command that copies out its model. The backspace keeps those lines as they are."""
    model, ending, _ = EXAMPLES[name].split()[2].partition(".toml")
    return "\b\nExample:\n" + f"linkwright examples {model}\n" * bool(ending) + EXAMPLES[name]

"""The commands examples and schema."""

import json
import re
import shlex
import tomllib
from pathlib import Path
from typing import Annotated

import typer

from linkwright import files
from linkwright.errors import ModelError
from linkwright.examples import path_of, paths


def examples(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The example to copy out.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="PATH", help="Where to; NAME.toml by default.")] = None,
) -> None:
    """List the examples, or copy one out to edit."""
    if name is None:
        width = max(map(len, paths()))
        for stem, path in paths().items():
            print(f"{stem:{width}}  {tomllib.loads(files.read_text(path))['name']}")
        print("\nCopy one out with: linkwright examples NAME")
        return
    source = path_of(name)
    target = output / source.name if output is not None and output.is_dir() else output or Path(source.name)
    if target.exists():
        raise ModelError(f"{target} is there already. Remove it, or choose another name with --output.")
    text = files.read_text(source)
    files.write_text(target, text)
    print(f"Wrote {target}.")
    for command in re.findall(r"^# (Try: .*)", text, re.MULTILINE):
        print(command.replace(source.name, shlex.quote(str(target))))


def schema() -> None:
    """Print the JSON Schema of model files, for editors."""
    from linkwright.model.schema import json_schema

    print(json.dumps(json_schema(), indent=2))


COMMANDS = (examples, schema)

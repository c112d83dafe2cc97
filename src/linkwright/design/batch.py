"""Trying many designs. Each one's numbers depend on its values alone, so it does not matter where or when it runs."""

import functools
import hashlib
import importlib.metadata
import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from linkwright.design import limits
from linkwright.design.parallel import spread
from linkwright.design.parameters import Parameter
from linkwright.design.trial import Question, Trial
from linkwright.errors import AnalysisError, ModelError
from linkwright.kernel.layout import Floats, Integers
from linkwright.model.model import Model
from linkwright.model.spreadsheet import read_columns

Progress = Callable[[float], None] | None
_CHUNK_SECONDS = 0.2
_here = threading.local()  # a Dask worker has several threads, and a system is not to be built by two at once


@functools.cache
def _version() -> str:
    return importlib.metadata.version("linkwright")


@dataclass(frozen=True)
class Job:
    """All that another process or machine needs to build a trial."""

    keys: str  # the model's, as JSON
    parameters: tuple[Parameter, ...]
    question: Question
    typical: tuple[float, ...]
    version: str

    @classmethod
    def of(cls, model: Model, parameters: tuple[Parameter, ...], question: Question, typical: tuple[float, ...]) -> "Job":
        return cls(json.dumps(_self_contained(model)), parameters, question, typical, _version())

    def trial(self) -> Trial:
        if getattr(_here, "job", None) != self:
            if self.version != _version():
                raise AnalysisError(f"A worker has Linkwright {_version()}, not {self.version}. Install the same on all.")
            _here.trial = Trial(Model(**json.loads(self.keys)), self.parameters, self.question, self.typical)
            _here.job = self
        trial: Trial = _here.trial
        return trial

    def fingerprint(self, designs: Floats) -> str:
        return hashlib.sha256(repr(self).encode() + designs.tobytes()).hexdigest()[:12]


def _self_contained(model: Model) -> dict[str, Any]:
    """A model's keys, with the tables that it reads from files written out."""
    keys = {key.lower(): value for key, value in model.to_dict().items()}
    for name, table in model.spec.tables.items():
        if table.file is not None:
            x, y = read_columns(model._folder / table.file.replace("\\", "/"), [table.x, table.y])
            units = {"x_unit": x.unit_or(table.x_unit), "y_unit": y.unit_or(table.y_unit)}
            keys["tables"][name] = table.model_dump(exclude={"file"}) | {"x": x.values, "y": y.values} | units
    return keys


def _try_all(job: Job, designs: Floats) -> tuple[Floats, list[str]]:
    values, notes = zip(*map(job.trial().outcome, designs.tolist()))
    return np.array(values), list(notes)


def check_size(count: int, each: int) -> None:
    if count > limits.DESIGNS or count * each > limits.VALUES:
        raise ModelError(
            f"That is {count:,} designs of {each:,} values each. The limits are {limits.DESIGNS:,} designs and "
            f"{limits.VALUES:,} values in all. Ask for fewer."
        )


def outcomes(
    job: Job, designs: Floats, wanted: Sequence[int] | Integers, workers: int | None, scheduler: str | None
) -> Iterator[tuple[Integers, Floats, list[str]]]:
    """Some numbers of designs, with their values and notes, until all that are wanted are done."""
    numbers = np.asarray(wanted, dtype=np.int64)
    job.trial()
    seconds = []
    for i in range(min(3, len(numbers))):  # the first may compile, and any may fail early
        begun = time.perf_counter()
        found = _try_all(job, designs[numbers[i : i + 1]])
        seconds.append(time.perf_counter() - begun)
        yield numbers[i : i + 1], *found
        if seconds[-1] > 1.0:
            break
    if len(rest := numbers[len(seconds) :]):
        each = max(float(np.median(seconds)), 2e-4)
        size = max(1, min(round(_CHUNK_SECONDS / each), len(rest) // 16))
        chunks = [rest[i : i + size] for i in range(0, len(rest), size)]
        tasks = [designs[chunk] for chunk in chunks]
        for i, found in spread(functools.partial(_try_all, job), tasks, each * len(rest), workers, scheduler):
            yield chunks[i], *found

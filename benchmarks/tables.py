"""The results as Markdown, ready to paste into the manual."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from benchmarks.contenders import OURS
from benchmarks.figures import FORMATS, Figure, duration, small
from benchmarks.problems import PROBLEMS
from benchmarks.race import Run, chosen, front, matches

TIMES = FORMATS["times"]


def _table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = ["| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in row) + " |" for row in rows]
    return "\n".join([f"### {title}", "", f"| {' | '.join(head)} |", "|---" * len(head) + "|", *body]) if body else ""


def _run(run: Run) -> str:
    return f"{duration(run['seconds'])} at {small(run['error'])} m"


def _verdicts(races: dict[str, Any]) -> Iterator[list[str]]:
    for name, results in races.items():
        problem = PROBLEMS[name]
        if (found := matches(problem, results)) is None:
            yield [problem.title, "no peer ran", "", "", TIMES(problem.target), "not judged", ""]
            continue
        match, closest = found
        if match.ours is None:
            ours, ratio, verdict = "no setting is as accurate", "", "**missed**"
        else:
            ours, ratio = _run(match.ours), TIMES(match.ratio)
            verdict = "met" if match.ratio >= problem.target else f"**missed** by {TIMES(problem.target / match.ratio)}"
        least = f"{TIMES(closest.ratio) if closest.ours else 'not as accurate'} at {small(closest.theirs['error'])} m"
        yield [problem.title, f"{match.peer}: {_run(match.theirs)}", ours, ratio, TIMES(problem.target), verdict, least]


def _contenders(races: dict[str, Any]) -> Iterator[list[str]]:
    for name, results in races.items():
        problem = PROBLEMS[name]
        for contender, result in results.items():
            title = problem.title if contender == OURS else ""
            if not result["runs"]:
                yield [title, contender, result.get("absent", "every setting failed"), "", "", "", ""]
                continue
            run, failed = chosen(result["runs"], problem), len(result["failures"])
            setting = run["setting"] + (f" ({failed} other settings failed)" if failed else "")
            times = map(duration, (run["seconds"], result["load"], result["first"]))
            yield [title, contender, setting, f"{small(run['error'])} m", *times]


def _figures(measurements: dict[str, list[Figure]]) -> Iterator[list[str]]:
    for each in (each for figures in measurements.values() for each in figures):
        show, value, bound = FORMATS[each["unit"]], each["value"], each["at_most"]
        verdict = "" if bound is None else "met" if value is not None and value <= bound else "**missed**"
        measured = "failed" if value is None else show(value)
        yield [each["what"], measured, "" if bound is None else show(bound), verdict, each["note"]]


def summary(races: dict[str, Any], measurements: dict[str, list[Figure]]) -> str:
    tables = [
        _table(
            "Against the best peer",
            ["problem", "best peer", OURS, "ratio", "target", "verdict", "least ratio at any error"],
            _verdicts(races),
        ),
        _table(
            "Each contender",
            ["problem", "contender", "setting", "error", "repeated call", "loading", "first call"],
            _contenders(races),
        ),
        _table("Other measurements", ["what", "measured", "at most", "verdict", "note"], _figures(measurements)),
    ]
    return "\n\n".join(filter(None, tables))


def _curve(results: dict[str, Any]) -> Iterator[list[str]]:
    for contender, result in results.items():
        for run in result["runs"] if contender == OURS else front(result["runs"]):
            yield [contender, run["setting"], _run(run)]
        for setting, message in result["failures"].items():
            yield [contender, setting, f"failed: {message}"]


def curves(races: dict[str, Any]) -> str:
    """All our settings, each peer's best ones, and every failure."""
    head = ["contender", "setting", "result"]
    return "\n\n".join(_table(PROBLEMS[name].title, head, _curve(results)) for name, results in races.items())

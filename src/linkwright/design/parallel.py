"""Running tasks on all the cores of this machine, or on a Dask cluster. Results come in the order that they finish."""

import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass
from typing import TypeVar

import loky

from linkwright.design import limits
from linkwright.errors import AnalysisError, ModelError

Task = TypeVar("Task")
Result = TypeVar("Result")
WORTH_SHARING = 3.0  # seconds of work; a process takes over one to start
Progress = Callable[[float], None] | None


@dataclass(frozen=True)
class Crew:
    """Who does the work, and who is told the share that is done. By default all cores work, where that pays."""

    workers: int | None = None
    scheduler: str | None = None
    progress: Progress = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            limits.whole("workers", self.workers, 1, limits.WORKERS)
        if self.scheduler is not None and (self.workers is not None or not self.scheduler.strip()):
            raise ModelError("Give either a number of workers, or a Dask scheduler's address such as tcp://HOST:8786.")


def spread(
    work: Callable[[Task], Result], tasks: Sequence[Task], seconds: float, crew: Crew
) -> Iterator[tuple[int, Result]]:
    """Each task's number and result. `seconds` is about how long one core would need."""
    if crew.scheduler is not None:
        return _on_cluster(work, tasks, crew.scheduler)
    workers = crew.workers or (loky.cpu_count() if seconds > WORTH_SHARING else 1)
    others = min(workers, len(tasks)) - 1
    return _on_cores(work, tasks, others) if others > 0 else enumerate(map(work, tasks))


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _on_cores(work: Callable[[Task], Result], tasks: Sequence[Task], others: int) -> Iterator[tuple[int, Result]]:
    """This process works too, and at the end takes back what the others have not finished, so that it never waits."""
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    pool = loky.ProcessPoolExecutor(others, timeout=20, initializer=_leave_interrupts_to_the_parent, env=one_thread)
    waiting = deque(range(len(tasks)))
    lent: dict[int, Future[Result]] = {}
    try:
        while waiting or lent:
            while len(waiting) > 1 and len(lent) < 3 * others:
                number = waiting.popleft()
                lent[number] = pool.submit(work, tasks[number])
            number = waiting.popleft() if waiting else lent.popitem()[0]
            yield number, work(tasks[number])
            for number in [number for number, future in lent.items() if future.done()]:
                yield number, lent.pop(number).result()
    except BrokenExecutor:
        raise AnalysisError("A worker process was killed, perhaps for lack of memory. Try fewer --workers.") from None
    finally:
        pool.shutdown(kill_workers=True)


def _on_cluster(work: Callable[[Task], Result], tasks: Sequence[Task], address: str) -> Iterator[tuple[int, Result]]:
    """The scheduler runs again whatever a lost worker held."""
    try:
        import distributed
    except ImportError:
        raise ModelError("A scheduler needs Dask. In Linkwright's checkout, run: pip install '.[cluster]'") from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AnalysisError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        numbers = {future: i for i, future in enumerate(client.map(work, tasks, key="linkwright", pure=False))}
        try:
            for future in distributed.as_completed(numbers, loop=client.loop):
                yield numbers.pop(future), future.result()
        except (distributed.KilledWorker, distributed.CancelledError, ImportError, OSError) as error:
            raise AnalysisError(
                f"The cluster could not finish. Check that it is up, and that its workers have Linkwright. {error}"
            ) from None

"""Work that goes through joblib, and so onto whatever backend or cluster the user has set."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from threading import Lock
from typing import Any, Literal, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_ATTEMPTS = 3


def run_tasks(
    function: Callable[[Any, Any], Result],
    shared: Any,
    tasks: Iterable[Any],
    n_jobs: int | None,
    prefer: Literal["threads", "processes"] = "threads",
) -> Iterator[Result]:
    """Yield ``function(shared, task)`` for each task in order, whatever becomes of the workers."""
    pending = list(tasks)
    if len(pending) <= 1 or effective_n_jobs(n_jobs) == 1:
        yield from (function(shared, task) for task in pending)
        return

    # Arguments travel in tuples, which joblib does not scatter over a dask cluster: what is
    # scattered is lost with its worker. As the result of a task of its own, `shared` goes to each
    # worker once, and dask can make it again.
    parcel = (shared,)
    backend = get_active_backend()[0]
    return_as = "generator" if backend.supports_return_generator else "list"
    if client := getattr(backend, "client", None):
        parcel = (client.submit(_Parcel(shared), pure=False),)
    for attempt in range(1, _ATTEMPTS + 1):
        calls = [delayed(_run)(function, parcel, (task,)) for task in pending]
        try:
            for result in Parallel(n_jobs, prefer=prefer, return_as=return_as)(calls):
                pending.pop(0)
                yield result
            return
        except BrokenExecutor:  # a local worker died; dask replaces its own
            if attempt == _ATTEMPTS:
                raise


def threads_per_job(n_threads: int, n_jobs: int | None, n_tasks: int) -> int:
    return max(1, n_threads // max(1, min(n_tasks, effective_n_jobs(n_jobs))))


class _Parcel:
    """A call that returns its contents, and that dask does not search for tasks."""

    def __init__(self, contents: Any) -> None:
        self._contents = contents

    def __call__(self) -> Any:
        return self._contents


def _run(function: Callable[[Any, Any], Result], shared: tuple[Any], task: tuple[Any]) -> Result:
    return function(*shared, *task)


class _SerialBlas:
    """Holds BLAS to one thread while any Python thread is inside, and then puts it back.

    Its idle threads would fight those of the compiled loops, and its sums depend on their number.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._controller: ThreadpoolController | None = None
        self._users = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._users == 0:
                self._controller = self._controller or ThreadpoolController().select(
                    user_api="blas"
                )
                self._limit = self._controller.limit(limits=1)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._limit.restore_original_limits()


serial_blas = _SerialBlas()

"""Independent work goes through joblib, one thread a task, so no result depends on the cores."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def parallel_map[Result](
    function: Callable[[Any], Result], items: Iterable[Any], *, brief: bool = False
) -> list[Result]:
    """Apply the function to each item: on every core, or as `joblib.parallel_config` says.

    `brief` tasks run in turn: on small arrays, threads only contend for the interpreter.
    """
    items = list(items)
    backend, n_jobs = get_active_backend()  # asked to prefer threads, it would hide n_jobs
    with _thread_pools().limit(limits=1, user_api="blas"):
        if brief or len(items) < 2 or backend.nesting_level or n_jobs == 1:
            return [function(item) for item in items]
        run = Parallel(n_jobs=n_jobs or -1, prefer="threads")
        return list(run(delayed(function)(item) for item in items))

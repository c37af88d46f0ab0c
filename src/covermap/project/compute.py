"""Where the independent work of a run goes: some cores, all of them, or a Dask cluster."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec

import pyarrow
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from covermap.project.parameters import ComputeSettings
from covermap.utils.errors import InputError

_CONNECT_SECONDS = 10


@contextmanager
def computing(settings: ComputeSettings, method_modules: list[str]) -> Iterator[None]:
    """Apply the settings for the length of a run."""
    with ExitStack() as stack:
        # A sum that BLAS spreads over threads rounds differently with their number.
        stack.enter_context(threadpool_limits(1, "blas"))
        stack.enter_context(_variable("OPENBLAS_NUM_THREADS", "1"))
        if settings.cores:
            stack.enter_context(_variable("LOKY_MAX_CPU_COUNT", str(settings.cores)))  # joblib's
            stack.callback(pyarrow.set_cpu_count, pyarrow.cpu_count())
            pyarrow.set_cpu_count(settings.cores)
        if settings.dask_scheduler:
            stack.enter_context(_on_cluster(settings.dask_scheduler, method_modules))
        yield


def join_cluster() -> None:
    """Send a runner's own thread to the cluster too: joblib keeps its backend thread by thread."""
    parallel_config(backend="dask")


@contextmanager
def _variable(name: str, value: str) -> Iterator[None]:
    """Set an environment variable, which the ParallelRunner's processes inherit."""
    before = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        os.environ.pop(name, None)
        os.environ.update({} if before is None else {name: before})


@contextmanager
def _on_cluster(address: str, method_modules: list[str]) -> Iterator[None]:
    if find_spec("distributed") is None:
        raise InputError("compute.dask_scheduler needs Dask. Install covermap's extra `dask`.")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except OSError as error:
        raise InputError(
            f"No Dask scheduler answered at {address}. Start it, or unset compute.dask_scheduler."
        ) from error
    with client, parallel_config(backend="dask"):
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start one with `dask worker "
                f"{address}`, or unset compute.dask_scheduler."
            ) from error
        for module in ("covermap", *method_modules):
            try:
                client.run(lambda name: import_module(name).__name__, module)
            except ImportError as error:
                raise InputError(f"Install {module} on every Dask worker: {error}.") from error
        yield

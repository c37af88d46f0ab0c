"""Where the independent work of a run goes: some cores, all of them, or a Dask cluster."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

import pyarrow
from joblib import parallel_config

from covermap.core.errors import InputError
from covermap.project.parameters import ComputeSettings

_CORES = "LOKY_MAX_CPU_COUNT"  # joblib's limit, which threads and child processes share
_CONNECT_SECONDS = 10


@contextmanager
def computing(settings: ComputeSettings) -> Iterator[None]:
    """Apply the settings for the length of a run."""
    with ExitStack() as stack:
        if settings.cores:
            stack.enter_context(_limited_to(settings.cores))
        if settings.dask_scheduler:
            stack.enter_context(_on_cluster(settings.dask_scheduler))
        yield


def join_cluster() -> None:
    """Send a runner's own thread to the cluster too: joblib keeps its backend thread by thread."""
    parallel_config(backend="dask")


@contextmanager
def _limited_to(cores: int) -> Iterator[None]:
    before, arrow_before = os.environ.get(_CORES), pyarrow.cpu_count()
    os.environ[_CORES] = str(cores)
    pyarrow.set_cpu_count(cores)
    try:
        yield
    finally:
        pyarrow.set_cpu_count(arrow_before)
        del os.environ[_CORES]
        os.environ.update({_CORES: before} if before else {})


@contextmanager
def _on_cluster(address: str) -> Iterator[None]:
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
        yield

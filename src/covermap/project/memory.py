"""Allocators keep what a step has freed. On a large book that is as much as the book itself."""

import ctypes
import sys

import pyarrow


def release_freed_memory() -> None:
    """Hand it back to the system, so that it does not add to the next step's peak."""
    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)  # glibc alone has this, and keeps a heap for each thread

"""Allocator and garbage collector settings that bound the memory and the pauses of a long run."""

import ctypes
import gc
import mmap
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path

# The heap is trimmed after it grows by this much. The value covers two batches, so that they reuse memory.
_TRIM_THRESHOLD_BYTES = 400_000_000
_STATM_PATH = Path("/proc/self/statm")
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" and _STATM_PATH.exists() else None
# From malloc.h. A thread's heaps have 64 MB each, and a top pad of that size retains an empty one.
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3
_MALLOC_OPTIONS = {
    _M_TRIM_THRESHOLD: _TRIM_THRESHOLD_BYTES,
    _M_TOP_PAD: 64 << 20,
    _M_MMAP_THRESHOLD: 32 << 20,
}
_min_resident_bytes = inf


def _read_resident_bytes() -> int:
    return int(_STATM_PATH.read_text().split()[1]) * mmap.PAGESIZE


def trim_heap() -> None:
    """Return free heap pages to the system if memory has grown. Call this before each batch.

    By default, glibc unmaps large tensors immediately, and retains the fragments that small ones leave.
    """
    global _min_resident_bytes
    if not _GLIBC:
        return
    if _min_resident_bytes == inf:
        for option, value in _MALLOC_OPTIONS.items():
            _GLIBC.mallopt(option, value)
    _min_resident_bytes = min(_min_resident_bytes, resident_bytes := _read_resident_bytes())
    if resident_bytes > _min_resident_bytes + _TRIM_THRESHOLD_BYTES:
        _GLIBC.malloc_trim(0)
        _min_resident_bytes = _read_resident_bytes()


def limit_kernel_cache() -> None:
    """Reduce oneDNN's kernel cache from 1,024 shapes of 0.25 MB each. Call this before its first use.

    Training is faster with the full cache, so this is for processes that only extract.
    """
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")


@contextmanager
def freeze_gc() -> Iterator[None]:
    """Exclude existing objects from garbage collection, which would repeatedly scan all PyTorch modules."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()

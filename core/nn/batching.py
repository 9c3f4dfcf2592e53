"""Device selection, padding, and the parallel execution of batches."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby
from math import ceil

import torch
from torch import Tensor

from eventnest.core.errors import ValidationError
from eventnest.core.nn.memory import trim_heap

# More workers would contend for the GIL, so further cores are used for each worker's matrix products.
_MAX_WORKER_COUNT = 4


def select_device(name: str | None = None) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise ValidationError("device is cuda, but PyTorch finds no CUDA device; use cpu")
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


def has_fast_bf16(device: torch.device) -> bool:
    """Without hardware support, bfloat16 is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _get_padded_length(length: int, padding_multiple: int) -> int:
    return ceil(length / padding_multiple) * padding_multiple


def batch_by_length(
    lengths: Sequence[int], get_batch_size: Callable[[int], int], padding_multiple: int
) -> Iterator[list[int]]:
    """Yield batches of at most `get_batch_size(width)` indices whose `lengths` pad to the same width.

    A sequence's padding then depends only on its length. Otherwise the rest of the batch would change the
    last bits of its attention, and rounding to int8 would amplify that into different events.
    """
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    for width, group in groupby(order, lambda index: _get_padded_length(lengths[index], padding_multiple)):
        indices = list(group)
        batch_count = ceil(len(indices) / max(1, get_batch_size(width)))
        yield from (indices[start::batch_count] for start in range(batch_count))


def get_worker_count(device: torch.device) -> int:
    return min(torch.get_num_threads(), _MAX_WORKER_COUNT) if device.type == "cpu" else 1


def map_batches[Item, Result](
    process_batch: Callable[[list[Item]], Sequence[Result]],
    items: Sequence[Item],
    batches: Iterator[list[int]],
    device: torch.device,
) -> list[Result]:
    """Apply `process_batch` to each of `batches` of indices, and return the results in the order of `items`.

    One batch per thread has a higher throughput than several threads per matrix product.
    """
    widest_first, thread_count = list(batches)[::-1], torch.get_num_threads()
    inputs = [[items[index] for index in batch] for batch in widest_first]

    def run_batch(batch: list[Item]) -> Sequence[Result]:
        trim_heap()
        return process_batch(batch)

    if (worker_count := min(get_worker_count(device), len(inputs))) > 1:
        pool = ThreadPoolExecutor(
            worker_count, initializer=torch.set_num_threads, initargs=(thread_count // worker_count,)
        )
        try:
            outputs = list(pool.map(run_batch, inputs))
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(thread_count)  # the workers also changed the default of new threads
    else:
        outputs = list(map(run_batch, inputs))
    results = dict(zip(chain(*widest_first), chain(*outputs), strict=True))
    return [results[index] for index in range(len(items))]


def pad_sequences(
    rows: Sequence[Sequence[int]], device: torch.device, padding_multiple: int = 1
) -> tuple[Tensor, Tensor]:
    """Return `rows` of IDs padded to a multiple of `padding_multiple`, and the mask of the real IDs."""
    width = _get_padded_length(max(map(len, rows)), padding_multiple)
    ids = torch.tensor([[*row, *[-1] * (width - len(row))] for row in rows], device=device)
    return ids.clamp(min=0), ids >= 0

"""Weights on disk: safetensors, with each matrix in int8 and one scale for each of its rows.

The same file is used for inference and for further training, and loading it runs no code.
"""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor

_SCALE_SUFFIX = ".scale"
# Smaller tensors, such as norms and position biases, are sensitive to rounding and take little space.
_MIN_QUANTIZED_ELEMENTS = 4096
_MIN_ROW_PEAK = 1e-12


def quantize_matrix(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return `matrix` in int8, and a column with the scale of each row."""
    scale = matrix.abs().amax(1, keepdim=True).clamp_(min=_MIN_ROW_PEAK).div_(127)
    return matrix.div(scale).round_().to(torch.int8), scale


def save_weights(tensors: Mapping[str, Tensor], path: Path) -> None:
    stored = {}
    for name, tensor in tensors.items():
        stored[name] = tensor = tensor.detach().float().cpu().contiguous()
        if tensor.dim() == 2 and tensor.numel() >= _MIN_QUANTIZED_ELEMENTS:
            stored[name], stored[name + _SCALE_SUFFIX] = quantize_matrix(tensor)
    path.write_bytes(save(stored))  # save_file would make it readable only by its owner


def load_weights(path: Path) -> dict[str, Tensor]:
    # The file is memory-mapped, and stays resident while any tensor refers to it, so all are copied.
    stored = load_file(path)
    return {
        name: tensor * stored[name + _SCALE_SUFFIX] if tensor.dtype == torch.int8 else tensor.clone()
        for name, tensor in stored.items()
        if not name.endswith(_SCALE_SUFFIX)
    }


def check_weights(path: Path) -> None:
    """Raise `ValueError` if `path` violates an invariant of `save_weights`, as an overwritten range does."""
    path.open("rb").close()  # safetensors reports every OSError as a missing file
    stored = load_file(path)
    for name, tensor in stored.items():
        if tensor.dtype == torch.int8:
            scale = stored[name + _SCALE_SUFFIX].flatten()
            has_peak = (tensor.amax(1) == 127) | (tensor.amin(1) == -127)
            is_valid = ((scale > 0) & (has_peak | (scale < _MIN_ROW_PEAK))).all()
        else:
            is_valid = tensor.isfinite().all()
        if not is_valid:
            raise ValueError(f"tensor {name} has invalid values")

"""Dropout for CPUs, where sampling a new mask for every layer takes a fifth of a training step."""

from functools import lru_cache

import torch
from torch import Tensor, nn

_POOL_SIZE = 2**23


@lru_cache(maxsize=4)
def _get_mask_pool(rate: float, dtype: torch.dtype) -> Tensor:
    is_kept = torch.rand(_POOL_SIZE, generator=torch.Generator().manual_seed(0)) >= rate
    return (is_kept / (1 - rate)).to(dtype)


class PooledDropout(nn.Dropout):
    """Slices its mask at a random offset from a pool of mask values that is sampled once."""

    def forward(self, input: Tensor) -> Tensor:
        element_count = input.numel()
        if not self.training or element_count > _POOL_SIZE // 2:
            return super().forward(input)
        offset = int(torch.randint(_POOL_SIZE - element_count, ()))
        return input * _get_mask_pool(self.p, input.dtype)[offset : offset + element_count].view(input.shape)


def use_pooled_dropout(model: nn.Module) -> None:
    """Replace the dropout layers of `model` in place."""
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Dropout) and module.p:
            model.set_submodule(name, PooledDropout(module.p))

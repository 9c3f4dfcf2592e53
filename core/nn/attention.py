"""Attention that returns its weights, and can compute its two matrix products in bfloat16."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.masking_utils import eager_mask

from eventnest.core.nn.batching import has_fast_bf16

_BFLOAT16_IMPLEMENTATION = "eventnest_bfloat16"
# Other model types add further terms to the attention scores.
STANDARD_ATTENTION_MODEL_TYPES = {"albert", "bert", "electra", "roberta", "xlm-roberta"}


def compute_attention(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, scale: float, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """Return the output, of shape (batch, position, head, feature), and the attention weights.

    `query`, `key` and `value` have the shape (batch, head, position, feature).
    """
    query, key, value = (
        tensor.to(dtype, memory_format=torch.contiguous_format) for tensor in (query, key, value)
    )
    # The softmax stays in float32. In bfloat16, it is slow unless the width is a multiple of 32.
    scores = (query @ key.transpose(2, 3)).float()
    scores = scores.mul_(scale) if bias is None else torch.add(bias, scores, alpha=scale)
    weights = scores.softmax(3).to(dtype)
    return (weights @ value).transpose(1, 2).to(torch.float32, memory_format=torch.contiguous_format), weights


def _compute_bfloat16_attention(
    layer: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scaling: float, **_: Any
) -> tuple[Tensor, Tensor]:
    return compute_attention(query, key, value, mask, scaling, torch.bfloat16)


def enable_bfloat16_attention(module: nn.Module) -> None:
    """Switch the encoders in `module` to bfloat16 attention, if their device has instructions for it."""
    for encoder in module.modules():
        if (
            isinstance(encoder, PreTrainedModel)
            and encoder.config.model_type in STANDARD_ATTENTION_MODEL_TYPES
            and has_fast_bf16(encoder.device)
        ):
            encoder.set_attn_implementation(_BFLOAT16_IMPLEMENTATION)


AttentionInterface.register(_BFLOAT16_IMPLEMENTATION, _compute_bfloat16_attention)
AttentionMaskInterface.register(_BFLOAT16_IMPLEMENTATION, eager_mask)

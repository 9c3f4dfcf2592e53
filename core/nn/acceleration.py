"""Conversion of a trained network for fast inference on a CPU."""

from torch import Tensor, nn
from transformers.activations import GELUActivation

from eventnest.core.nn.attention import enable_bfloat16_attention
from eventnest.core.nn.quantization import quantize_layers

_PADDING_MULTIPLE = 1 << 16


class _PaddedActivation(nn.Module):
    """Pads the input to a multiple of `_PADDING_MULTIPLE` elements.

    oneDNN compiles and caches a GELU kernel for each input size, which costs more than the padding.
    """

    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = self.activation(
            nn.functional.pad(input.flatten(), (0, -input.numel() % _PADDING_MULTIPLE))
        )
        return output[: input.numel()].view(input.shape)


def optimize_for_inference(module: nn.Module) -> None:
    """Convert `module` in place, if it is on the CPU. It can no longer be trained afterwards."""
    if all(parameter.is_cpu for parameter in module.parameters()):
        quantize_layers(module)
        enable_bfloat16_attention(module)
        for name, layer in list(module.named_modules()):
            if isinstance(layer, nn.GELU | GELUActivation):
                module.set_submodule(name, _PaddedActivation(layer))

"""int8 layers, for CPUs that have instructions for them.

Each row of the input has a separate scale and the products are exact, so no row affects another.
"""

import threading
import weakref

import torch
from torch import Tensor, nn

from eventnest.core.nn.weights import quantize_matrix

# With fewer output features, quantizing the input takes longer than the float32 product.
_MIN_OUTPUT_FEATURES = 32


class _InputCache(threading.local):
    """Caches the last quantized input, which the query, key and value projections have in common."""

    input: weakref.ref[Tensor] | None = None

    def quantize_input(self, input: Tensor) -> tuple[Tensor, Tensor]:
        if self.input is None or self.input() is not input:
            self.input, self.result = weakref.ref(input), quantize_matrix(input.flatten(0, -2))
        return self.result


_INPUT_CACHE = _InputCache()


class _QuantizedLayer(nn.Module):
    weight: Tensor
    scale: Tensor

    def __init__(self, layer: nn.Linear | nn.Embedding) -> None:
        super().__init__()
        for name, tensor in zip(("weight", "scale"), quantize_matrix(layer.weight.detach()), strict=True):
            self.register_buffer(name, tensor)


class Int8Linear(_QuantizedLayer):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear)
        self.weight, self.scale = self.weight.T, self.scale.T
        self.bias = None if linear.bias is None else linear.bias.detach()

    def forward(self, input: Tensor) -> Tensor:
        rows, scale = _INPUT_CACHE.quantize_input(input)
        product: Tensor = torch._int_mm(rows, self.weight)
        # In place, because allocating a tensor of this size costs as much as the product.
        output = product.view(torch.float32).copy_(product).mul_(scale)
        if self.bias is None:
            output.mul_(self.scale)
        else:
            torch.addcmul(self.bias, output, self.scale, out=output)
        return output.view(*input.shape[:-1], -1)


class Int8Embedding(_QuantizedLayer):
    """An embedding table that stays in int8, which takes a quarter of the memory."""

    def forward(self, input: Tensor) -> Tensor:
        return self.weight[input] * self.scale[input]


def quantize_layers(module: nn.Module) -> None:
    """Replace layers in place. Without VNNI, int8 products are slower than float32, so nothing changes."""
    if torch.cpu.get_capabilities().get("avx512_vnni"):
        for name, layer in list(module.named_modules()):
            if type(layer) is nn.Linear and layer.out_features >= _MIN_OUTPUT_FEATURES:
                module.set_submodule(name, Int8Linear(layer))
            elif type(layer) is nn.Embedding and name.endswith("word_embeddings"):
                module.set_submodule(name, Int8Embedding(layer))

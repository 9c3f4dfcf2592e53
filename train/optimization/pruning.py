"""Structured pruning of a trained encoder's feed-forward layers, for faster inference.

It removes the units with the lowest saliency, which is the increase in loss after refitting the remaining
units (Hassibi and Stork's Optimal Brain Surgeon, with the Hessian factored as in K-FAC).
"""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import batched
from typing import Any

import torch
from torch import Tensor, nn

from eventnest.core.errors import ModelError, ValidationError
from eventnest.core.nn.encoder import get_feed_forward_layers, set_feed_forward_widths
from eventnest.train.tasks.base import EncoderTrainingModule, TrainingModule

# Units are removed in blocks of this size, which suits the matrix kernels.
BLOCK_SIZE = 32
_SAMPLE_TOKEN_COUNT = 100_000


@dataclass
class _SecondMoments:
    """The summed outer products of one layer's activations, and of the gradients at its output.

    The activations have a constant last element for the bias. Each token is weighted by its gradient norm,
    so the tokens that determine a prediction dominate.
    """

    activations: Any = 0
    gradients: Any = 0

    def add_batch(self, activations: Tensor, gradients: Tensor) -> None:
        gradients = gradients.flatten(0, 1).float()
        weights = gradients.norm(dim=1, keepdim=True).clamp(min=1e-12).sqrt()
        activations = nn.functional.pad(activations.detach().flatten(0, 1).float(), (0, 1), value=1) * weights
        gradients = gradients / weights
        self.activations = self.activations + activations.T @ activations
        self.gradients = self.gradients + gradients.T @ gradients


def prune_feed_forward(module: TrainingModule, batches: Iterable[Sequence[Any]], width: int) -> None:
    """Prune to a mean of `width` units per layer. Saliency is estimated on the first of `batches`."""
    encoder: Any = module.network.encoder if isinstance(module, EncoderTrainingModule) else None
    if not (layers := get_feed_forward_layers(encoder)):
        raise ModelError("only a graph model or a tagger on an encoder like BERT can be pruned")
    widths = [down.in_features for _, down in layers]
    mean_width = sum(widths) // len(widths)
    if not BLOCK_SIZE <= width <= mean_width:
        raise ValidationError(
            f"the pruned width of the feed-forward layers must be between {BLOCK_SIZE} and {mean_width} "
            f"units, not {width}"
        )
    moments = _accumulate_moments(module, batches, [down for _, down in layers])
    with torch.no_grad():
        rankings = [
            _rank_units(_concatenate_bias(down), layer_moments)
            for (_, down), layer_moments in zip(layers, moments, strict=True)
        ]
        blocks = sorted(
            (saliency, index) for index, (_, saliencies) in enumerate(rankings) for saliency in saliencies
        )
        for _, layer_index in blocks[: (sum(widths) - width * len(widths)) // BLOCK_SIZE]:
            widths[layer_index] -= BLOCK_SIZE
        for index, (up, down) in enumerate(layers):
            removal_order, _ = rankings[index]
            _remove_units(up, down, removal_order[: down.in_features - widths[index]], moments[index])
    set_feed_forward_widths(encoder, widths)


def _concatenate_bias(layer: nn.Linear) -> Tensor:
    return torch.cat([layer.weight, layer.bias[:, None]], 1)


def _remove_units(up: nn.Linear, down: nn.Linear, units: Sequence[int], moments: _SecondMoments) -> None:
    """Remove `units`, and refit `down` by least squares to reproduce its output from the remaining ones."""
    kept_units = sorted(set(range(down.in_features)).difference(units))
    covariance, rows = _add_damping(moments.activations), [*kept_units, -1]
    targets = covariance[rows] @ _concatenate_bias(down).T.double()
    refitted = torch.linalg.solve(covariance[rows][:, rows], targets).T.float()
    up.weight.data, up.bias.data = up.weight[kept_units], up.bias[kept_units]
    down.weight.data, down.bias.data = refitted[:, :-1].contiguous(), refitted[:, -1].clone()


def _accumulate_moments(
    module: TrainingModule, batches: Iterable[Sequence[Any]], layers: Sequence[nn.Module]
) -> list[_SecondMoments]:
    moments, token_count = [_SecondMoments() for _ in layers], 0
    # The (input, output) of each layer for the current batch.
    captured: list[tuple[Tensor, Tensor]] = []
    with ExitStack() as stack:
        stack.enter_context(module.use_eval_mode())
        for layer in layers:
            hook = layer.register_forward_hook(
                lambda _, inputs, output: captured.append((*inputs, output.requires_grad_()))
            )
            stack.enter_context(hook)
        for batch in batches:
            captured.clear()
            gradients = torch.autograd.grad(module(batch), [output for _, output in captured])
            for layer_moments, (activations, _), gradient in zip(moments, captured, gradients, strict=True):
                layer_moments.add_batch(activations, gradient)
            token_count += gradients[0].shape[:2].numel()
            if token_count >= _SAMPLE_TOKEN_COUNT:
                break
    return moments


def _add_damping(matrix: Tensor, fraction: float = 0.01) -> Tensor:
    """Add `fraction` of the mean diagonal, which regularizes the directions that the sample hardly covers."""
    identity = torch.eye(len(matrix), device=matrix.device)
    return matrix.double() + fraction * matrix.diag()[:-1].mean() * identity


def _rank_units(weights: Tensor, moments: _SecondMoments) -> tuple[list[int], list[float]]:
    """Return the greedy removal order of the units, and each block's saliency. One block is never removed."""
    gradient_covariance = _add_damping(moments.gradients / moments.activations[-1, -1], 0.1)
    weights = torch.linalg.cholesky(gradient_covariance).T.float() @ weights
    inverse = torch.linalg.inv(_add_damping(moments.activations)).float()
    is_removed = torch.zeros(len(inverse) - 1, dtype=torch.bool, device=inverse.device)
    removal_order, saliencies = [], []
    for _ in range((len(is_removed) // BLOCK_SIZE - 1) * BLOCK_SIZE):
        unit_saliencies = (weights.square().sum(0) / inverse.diag())[:-1]
        saliency, unit = unit_saliencies.masked_fill(is_removed, torch.inf).min(0)
        coefficients = inverse[unit] / inverse[unit, unit]
        weights.addr_(weights[:, unit].clone(), coefficients, alpha=-1)
        inverse.addr_(inverse[:, unit].clone(), coefficients, alpha=-1)
        is_removed[unit] = True
        removal_order.append(int(unit))
        saliencies.append(float(saliency))
    return removal_order, [sum(block) for block in batched(saliencies, BLOCK_SIZE, strict=True)]

"""The training loop. The seed determines every step, so a resumed run equals an uninterrupted one."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import torch

from eventnest.core.atomic import replace_atomically
from eventnest.core.errors import ConflictError, ModelError
from eventnest.train.tasks.base import TrainingModule

# The version of the fingerprint and of the checkpoint format.
FINGERPRINT_PREFIX = "v2:"
_WARMUP_FRACTION = 0.03
_MAX_GRADIENT_NORM = 10.0


class CheckpointError(ConflictError):
    """A checkpoint is damaged, or belongs to another run."""


class TrainingStep(NamedTuple):
    stage: str
    epoch: int
    batch: list[Any]


class TrainingProgress(NamedTuple):
    completed_steps: int
    total_steps: int
    stage: str
    epoch: int
    loss: float


class Stage(NamedTuple):
    name: str
    examples: Sequence[Any]
    epochs: float


def plan_steps(stages: Iterable[Stage], module: TrainingModule) -> list[TrainingStep]:
    """Return all steps of `stages`, as shuffled batches of examples of similar length."""
    rng = random.Random(module.config.seed)

    def get_sort_key(example: Any) -> tuple[int, float]:
        """The random jitter changes the composition of the batches in every epoch."""
        primary_key, secondary_key = module.get_batching_key(example)
        return primary_key, secondary_key * rng.uniform(0.95, 1.05)

    steps = []
    for name, examples, epochs in stages:
        for epoch in range(math.ceil(epochs)):
            batches = list(
                batched(sorted(examples, key=get_sort_key), module.config.batch_size, strict=False)
            )
            rng.shuffle(batches)
            batch_count = math.ceil(len(batches) * (epochs - epoch))
            steps += [TrainingStep(name, epoch + 1, list(batch)) for batch in batches[:batch_count]]
    return steps


class TrainingLoop:
    """Runs `steps` with AdamW, a linear warmup and a linear decay.

    If `checkpoint_path` exists, the loop resumes from it. `fingerprint` identifies the data and the
    configuration: a checkpoint with another fingerprint raises `CheckpointError`.
    """

    def __init__(
        self, module: TrainingModule, steps: Sequence[TrainingStep], checkpoint_path: Path, fingerprint: str
    ) -> None:
        self._module, self._steps, self._config = module, steps, module.config
        self._checkpoint_path, self._fingerprint = checkpoint_path, fingerprint
        self._trainable_parameters = {
            name: parameter for name, parameter in module.named_parameters() if parameter.requires_grad
        }
        parameters_by_scale = defaultdict(list)
        for name, parameter in self._trainable_parameters.items():
            parameters_by_scale[module.get_learning_rate_scale(name)].append(parameter)
        groups = [
            {"params": parameters, "learning_rate_scale": scale}
            for scale, parameters in parameters_by_scale.items()
        ]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        self.completed_steps = 0
        self.elapsed_seconds = 0.0
        if checkpoint_path.exists():
            self._load_checkpoint()

    def run(self, checkpoint_interval: float) -> Iterator[TrainingProgress]:
        """Run the remaining steps. Save every `checkpoint_interval` seconds and after the last step."""
        self._module.train()
        last_save_time = time.monotonic()
        total_steps = len(self._steps)
        while self.completed_steps < total_steps:
            step = self._steps[self.completed_steps]
            warmup_factor = (self.completed_steps + 1) / (_WARMUP_FRACTION * total_steps)
            decay_factor = 1 - self.completed_steps / total_steps
            loss = self._run_step(step, min(warmup_factor, decay_factor))
            self.completed_steps += 1
            now = time.monotonic()
            if self.completed_steps == total_steps or now - last_save_time >= checkpoint_interval:
                self.elapsed_seconds += now - last_save_time
                last_save_time = now
                self._save_checkpoint()
            yield TrainingProgress(self.completed_steps, total_steps, step.stage, step.epoch, loss)

    def _run_step(self, step: TrainingStep, schedule_factor: float) -> float:
        torch.manual_seed(self._config.seed * 1_000_003 + self.completed_steps)
        for group in self._optimizer.param_groups:
            group["lr"] = schedule_factor * group["learning_rate_scale"] * self._config.learning_rate
        loss = self._module(step.batch) / self._config.batch_size
        if not loss.isfinite():
            raise ModelError(
                f"the loss is not finite at step {self.completed_steps + 1:,}; "
                f"start again with a learning rate below {self._config.learning_rate:g}"
            )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._trainable_parameters.values(), _MAX_GRADIENT_NORM)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return float(loss.item())

    def _save_checkpoint(self) -> None:
        state = {
            "fingerprint": self._fingerprint,
            "completed_steps": self.completed_steps,
            "elapsed_seconds": self.elapsed_seconds,
            "parameters": self._trainable_parameters,
            "optimizer": self._optimizer.state_dict(),
        }
        with replace_atomically(self._checkpoint_path) as path:
            torch.save(state, path)

    def _load_checkpoint(self) -> None:
        path = self._checkpoint_path
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
            fingerprint = str(state["fingerprint"])
        except Exception as error:  # the zip reader and the unpickler raise many unrelated types
            raise CheckpointError(f"{path} is damaged; delete it to start again") from error
        if not fingerprint.startswith(FINGERPRINT_PREFIX):
            raise CheckpointError(
                f"{path} was written by another release of eventnest; "
                "finish the run with that release, or delete the file to start again"
            )
        if fingerprint != self._fingerprint:
            raise CheckpointError(
                f"{path} belongs to a run with other data or settings; "
                "repeat that command to resume it, or choose another output directory"
            )
        self._module.load_state_dict(state["parameters"], strict=False)
        self._optimizer.load_state_dict(state["optimizer"])
        self.completed_steps, self.elapsed_seconds = state["completed_steps"], state["elapsed_seconds"]

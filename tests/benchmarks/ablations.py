"""Ablations of the generative engine, each trained on the same number of examples.

scripts/benchmark ablations GE11-DEVEL DIRECTORY TRAIN...

DIRECTORY keeps the models, so an interrupted run resumes.
"""

import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch

import eventnest
from eventnest.core.engines.generative.grammar import EventGuide
from eventnest.core.engines.generative.network import GenerativeNetwork
from eventnest.core.engines.lookup import find_model_directory
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.train.config import PRESETS
from eventnest.train.workflows.training import train_model

MAX_OUTPUT_TOKENS = 150
BASELINE = replace(
    PRESETS["generative"], curriculum_epochs=(0.05, 0.1, 0.15), epochs=0.5, batch_size=8, tuning_fraction=0
)
CONFIGS = {
    "as shipped": BASELINE,
    "no trie": BASELINE,
    "input A": replace(BASELINE, input_form="A"),
    "input C": replace(BASELINE, input_form="C"),
    "events by type": replace(BASELINE, event_order="type"),
    "no curriculum": replace(BASELINE, curriculum_epochs=(0, 0, 0), epochs=0.8),
    "only the trigger stage": replace(BASELINE, curriculum_epochs=(0, 0.1, 0), epochs=0.7),
}


class UnconstrainedGuide:
    """Accepts any token. The result has each outermost event that is well formed."""

    def __init__(self, encoded_input):
        self.encoded_input, self.tokens, self.allowed_tokens = encoded_input, [], [0]

    def advance(self, token, probability):
        self.tokens.append(token)
        self.allowed_tokens = (
            []
            if token == self.encoded_input.vocabulary.end_id or len(self.tokens) == MAX_OUTPUT_TOKENS
            else [0]
        )

    @property
    def result(self):
        vocabulary, trees, start, depth = self.encoded_input.vocabulary, [], 0, 0
        for position, token in enumerate(self.tokens):
            start = start if depth else position
            depth = max(0, depth + (token == vocabulary.open_id) - (token == vocabulary.close_id))
            if token == vocabulary.close_id and not depth:
                with suppress(ValueError):
                    guide = EventGuide(self.encoded_input)
                    guide.force_tokens([*self.tokens[start : position + 1], vocabulary.end_id])
                    trees += guide.result
        return trees


def build_full_vocabulary_mask(network, allowed_by_row):
    size = network.t5.config.vocab_size
    return torch.arange(size), torch.ones(len(allowed_by_row), size, dtype=torch.bool)


def main(devel_path, model_directory, *inputs):
    gold_documents, documents = eventnest.read(devel_path), eventnest.read(*inputs)
    for name, config in CONFIGS.items():
        with ExitStack() as patches:
            if name == "no trie":
                patches.enter_context(
                    patch.object(GenerativeNetwork, "build_candidate_mask", build_full_vocabulary_mask)
                )
                patches.enter_context(
                    patch("eventnest.core.engines.generative.engine.EventGuide", UnconstrainedGuide)
                )
            if not find_model_directory(output := Path(model_directory) / name):
                train_model(documents, output, config, load_built_in_schema(), device="cpu", log_message=str)
            predictions = eventnest.load(output, "cpu").pipe(gold_documents, threshold=0)
            total = compute_scores(zip(gold_documents, predictions, strict=True)).total
        print(f"| {name} | {total.precision:.1f} | {total.recall:.1f} | {total.f1:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

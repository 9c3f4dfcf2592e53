"""Pruning of an encoder's feed-forward layers."""

from dataclasses import replace

import pytest
import torch
from sample_documents import build_sample_document
from tiny_networks import create_tiny_encoder, create_tiny_t5

import eventnest
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.train.config import PRESETS
from eventnest.train.optimization.pruning import prune_feed_forward
from eventnest.train.tasks.base import EVENTS_STAGE
from eventnest.train.tasks.graph.module import GraphTrainingModule
from eventnest.train.tasks.registry import create_training_module
from eventnest.train.workflows.training import train_model


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return create_tiny_encoder(tmp_path_factory.mktemp("encoder"), [build_sample_document()])


def test_duplicate_units_are_pruned_without_changing_the_output(encoder):
    module = GraphTrainingModule(
        None, replace(PRESETS["graph"], base=encoder), load_built_in_schema(), torch.device("cpu")
    )
    layers = module.network.encoder.encoder.layer
    with torch.no_grad():
        for layer in layers:
            layer.intermediate.dense.weight.copy_(torch.randn(8, 32).repeat(8, 1))
    examples = module.build_curriculum([build_sample_document()]).stages[EVENTS_STAGE]

    def encode_examples():
        with module.use_eval_mode():
            return module.network.encode([example.encoded_input for example in examples]).word_states

    expected = encode_examples()
    prune_feed_forward(module, [examples], 32)
    assert [tuple(layer.output.dense.weight.shape) for layer in layers] == [(32, 32)] * 2
    assert (encode_examples() - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize("preset", ["graph", "proteins"])
def test_a_pruned_model_is_trained_saved_and_loaded(encoder, tmp_path, preset):
    config = replace(PRESETS[preset], base=encoder, epochs=150, learning_rate=5e-3, pruned_width=48)
    train_model([build_sample_document()], tmp_path, config, load_built_in_schema(), log_message=len)
    pipeline = eventnest.load(tmp_path)
    assert sorted(pipeline.event_model.network.encoder.config.feed_widths) == [32, 64]
    assert (
        compute_scores(
            [(build_sample_document(), pipeline(pipeline.prepare_evaluation_input(build_sample_document())))],
            pipeline.event_model.task,
        ).total.f1
        == 100
    )


def test_a_trained_model_is_pruned_without_further_training(encoder, tmp_path):
    config = replace(PRESETS["graph"], base=encoder, epochs=150, learning_rate=5e-3)
    train_model(
        [build_sample_document()], tmp_path / "unpruned", config, load_built_in_schema(), log_message=len
    )
    config = replace(config, base=str(tmp_path / "unpruned"), epochs=0, pruned_width=48)
    train_model(
        [build_sample_document()], tmp_path / "pruned", config, load_built_in_schema(), log_message=len
    )
    pipeline = eventnest.load(tmp_path / "pruned")
    assert sum(pipeline.event_model.network.encoder.config.feed_widths) == 96
    assert compute_scores([(build_sample_document(), pipeline(build_sample_document()))]).total.f1 == 100


@pytest.mark.parametrize("width", [31, 65])
def test_a_width_out_of_range_is_rejected(encoder, tmp_path, width):
    with pytest.raises(eventnest.EventnestError, match="between 32 and 64"):
        train_model(
            [build_sample_document()],
            tmp_path,
            replace(PRESETS["graph"], base=encoder, pruned_width=width),
            load_built_in_schema(),
        )


def test_a_generative_model_cannot_be_pruned(tmp_path):
    config = replace(PRESETS["generative"], base=create_tiny_t5(tmp_path / "t5"))
    module = create_training_module(config, load_built_in_schema(), torch.device("cpu"))
    with pytest.raises(eventnest.EventnestError, match="only a graph model or a tagger"):
        prune_feed_forward(module, [], 8)

"""The optimized int8 and bfloat16 layers agree with their float32 references."""

import pytest
import torch
from transformers import AutoConfig, AutoModel

import eventnest
from eventnest.core.curation.samples import load_sample_documents
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.core.nn.acceleration import optimize_for_inference
from eventnest.core.nn.attention import STANDARD_ATTENTION_MODEL_TYPES, compute_attention
from eventnest.core.nn.encoder import pool_word_states
from eventnest.core.pipeline import Pipeline


def compute_relative_error(actual, expected):
    return float((actual.float() - expected).norm() / expected.norm())


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.02)])
@pytest.mark.parametrize("is_masked", [False, True])
def test_attention_matches_scaled_dot_product_attention(dtype, tolerance, is_masked):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 4, 12, 32)
    bias = torch.tensor([0.0] * 9 + [-1e4] * 3).view(1, 1, 1, -1) if is_masked else None
    actual, weights = compute_attention(query, key, value, bias, 0.2, dtype)
    expected = torch.nn.functional.scaled_dot_product_attention(query, key, value, bias, scale=0.2)
    assert compute_relative_error(actual, expected.transpose(1, 2)) < tolerance
    assert bool(weights[..., 9:].any()) != is_masked


@pytest.mark.parametrize("model_type", [*sorted(STANDARD_ATTENTION_MODEL_TYPES), "mpnet"])
@torch.inference_mode()
def test_optimized_encoder_matches_float32_and_ignores_padding(model_type):
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2, "intermediate_size": 96}
    config = AutoConfig.for_model(model_type, vocab_size=50, initializer_range=0.1, **sizes)
    encoder, tokens = AutoModel.from_config(config).eval(), torch.randint(3, 50, (2, 12))
    expected = encoder(tokens[:, :9]).last_hidden_state
    optimize_for_inference(encoder)
    actual = encoder(tokens, attention_mask=(torch.arange(12) < 9).expand(2, -1)).last_hidden_state
    assert compute_relative_error(actual[:, :9], expected) < 0.03


def test_word_state_is_the_mean_of_its_token_states():
    states = torch.arange(10.0).view(2, 5, 1)
    word_ids = torch.tensor([[0, 1, 1, 2, 0], [0, 1, 0, 0, 0]])
    assert pool_word_states(states, word_ids, 3)[..., 0].tolist() == [[1.5, 3, 0], [6, 0, 0]]


def test_int8_graph_model_agrees_with_float32(engine):
    documents = load_sample_documents()
    float32_predictions = eventnest.load("graph", int8=False).pipe(documents)
    expected = (document.accept_predictions() for document in float32_predictions)
    actual = Pipeline.from_model(engine.event_model.members[0]).pipe(documents)
    assert compute_scores(zip(expected, actual, strict=True)).total.f1 > 95

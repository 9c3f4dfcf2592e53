import pytest
import torch
from transformers import T5Config, T5ForConditionalGeneration

from eventnest.core.engines.generative.kv_cache import DecoderBatch, run_decoder_step


@pytest.mark.parametrize("feed_forward_type", ["relu", "gated-gelu"])
@torch.inference_mode()
def test_incremental_decoding_matches_the_full_transformers_pass(feed_forward_type):
    torch.manual_seed(0)
    config = T5Config(
        vocab_size=50,
        d_model=32,
        d_kv=8,
        d_ff=64,
        num_layers=2,
        num_heads=3,
        feed_forward_proj=feed_forward_type,
    )
    t5 = T5ForConditionalGeneration(config).eval()
    encoder_states, tokens = torch.randn(4, 9, 32), torch.randint(50, (4, 40))
    input_mask = torch.arange(9) < torch.tensor([[9], [3], [5], [1]])
    expected = t5.decoder(
        input_ids=tokens, encoder_hidden_states=encoder_states, encoder_attention_mask=input_mask
    )
    first_batch, rows = DecoderBatch(t5, encoder_states[:3], input_mask[:3]), [0, 1, 2]
    delayed_batch = DecoderBatch(t5, encoder_states[3:, :2], input_mask[3:, :2])
    for step in range(40):
        if step == 20:
            first_batch.retain_rows(rows := [0, 2])
        indices = tuple(zip(*[(row, step) for row in rows], *[(3, step - 7)] * (step >= 7), strict=True))
        states = run_decoder_step(t5, [first_batch, delayed_batch][: 1 + (step >= 7)], tokens[indices])
        assert torch.allclose(states, expected.last_hidden_state[indices], atol=1e-4)

"""Constrained greedy decoding of many sequences, with continuous batching."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import torch

from eventnest.core.engines.generative.grammar import Guide
from eventnest.core.engines.generative.kv_cache import DecoderBatch, run_decoder_step
from eventnest.core.engines.generative.network import GenerativeNetwork
from eventnest.core.nn.batching import batch_by_length, get_worker_count, map_batches, pad_sequences
from eventnest.core.nn.memory import trim_heap

# The input tokens of one decoder batch, summed over the workers. Each takes 24 kB of keys and values.
_DECODER_TOKEN_BUDGET = 3072
_ENCODER_BATCH_TOKENS = 768
_PADDING_STEP = 16
# Removing rows copies the cache, so finished rows stay until at most this fraction is unfinished.
_COMPACTION_THRESHOLD = 0.75

type _Guides = list[Guide[Any]]


def decode_greedily(
    network: GenerativeNetwork,
    guides: Sequence[Guide[Any]],
    has_ner_prefix: bool = False,
    recall_bias: float = 0.0,
) -> None:
    """Advance each guide to its end. `recall_bias` is subtracted from the end symbol's log probability."""
    lengths = [len(guide.encoded_input.build_tokens(has_ner_prefix)) for guide in guides]
    token_budget = _DECODER_TOKEN_BUDGET // get_worker_count(network.device)
    batches = [
        [guides[index] for index in indices]
        for indices in batch_by_length(lengths, lambda width: token_budget // width, _PADDING_STEP)
    ]
    worker_count = min(get_worker_count(network.device), len(batches))
    assignments = (list(range(worker, len(batches), worker_count)) for worker in range(worker_count))
    decode = partial(_decode_batches, network, has_ner_prefix, recall_bias, token_budget // 2)
    map_batches(decode, batches, assignments, network.device)


def _encode_batch(network: GenerativeNetwork, guides: _Guides, has_ner_prefix: bool) -> DecoderBatch:
    tokens, mask = pad_sequences(
        [guide.encoded_input.build_tokens(has_ner_prefix) for guide in guides], network.device, _PADDING_STEP
    )
    chunk_size = max(1, _ENCODER_BATCH_TOKENS // tokens.shape[1]) if tokens.is_cpu else len(tokens)
    states = [
        network.t5.encoder(input_ids=chunk_tokens, attention_mask=chunk_mask).last_hidden_state
        for chunk_tokens, chunk_mask in zip(tokens.split(chunk_size), mask.split(chunk_size), strict=True)
    ]
    return DecoderBatch(network.t5, torch.cat(states), mask)


@torch.inference_mode()
def _decode_batches(
    network: GenerativeNetwork,
    has_ner_prefix: bool,
    recall_bias: float,
    refill_threshold: int,
    batches: list[_Guides],
) -> list[_Guides]:
    """Decode one worker's `batches`, longest inputs first.

    The next batch starts when the active ones have at most `refill_threshold` input tokens.
    """
    pending = list(batches)
    active: dict[DecoderBatch, _Guides] = {}
    while pending or active:
        while pending and sum(batch.input_token_count for batch in active) <= refill_threshold:
            trim_heap()
            guides = pending.pop()
            active[_encode_batch(network, guides, has_ner_prefix)] = guides
        _decode_next_tokens(network, active, recall_bias)
        for batch, guides in list(active.items()):
            if not (unfinished_rows := [row for row, guide in enumerate(guides) if guide.allowed_tokens]):
                del active[batch]
            elif len(unfinished_rows) <= _COMPACTION_THRESHOLD * len(guides):
                batch.retain_rows(unfinished_rows)
                active[batch] = [guides[row] for row in unfinished_rows]
    return batches


def _decode_next_tokens(
    network: GenerativeNetwork, active: dict[DecoderBatch, _Guides], recall_bias: float
) -> None:
    t5, end_id, guides = network.t5, network.vocabulary.end_id, list(chain(*active.values()))
    start_id = t5.config.decoder_start_token_id
    last_tokens = torch.tensor(
        [guide.tokens[-1] if guide.tokens else start_id for guide in guides], device=network.device
    )
    candidates, mask = network.build_candidate_mask([guide.allowed_tokens or [end_id] for guide in guides])
    log_probabilities = network.compute_log_probabilities(
        run_decoder_step(t5, list(active), last_tokens), t5.lm_head.weight[candidates], mask
    )
    best = (log_probabilities - recall_bias * (candidates == end_id)).argmax(1)
    probabilities = log_probabilities.gather(1, best[:, None]).exp()[:, 0]
    for guide, token, probability in zip(
        guides, candidates[best].tolist(), probabilities.tolist(), strict=True
    ):
        if guide.allowed_tokens:
            guide.advance(token, probability)

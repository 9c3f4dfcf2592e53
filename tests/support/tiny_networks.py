"""Randomly initialized networks that are small enough to train in a test."""

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

from eventnest.core.engines.lookup import BUNDLED_MODELS_DIRECTORY


def create_tiny_t5(directory, **options):
    torch.manual_seed(0)
    sizes = {"d_model": 48, "d_kv": 12, "d_ff": 96, "num_layers": 1, "num_heads": 4}
    config = T5Config(vocab_size=32128, decoder_start_token_id=0, **sizes, **options)
    t5 = T5ForConditionalGeneration(config)
    if not config.scale_decoder_outputs:
        t5.lm_head.weight = torch.nn.Parameter(torch.randn_like(t5.lm_head.weight))
    t5.save_pretrained(directory)
    PreTrainedTokenizerFast(
        tokenizer_file=str(BUNDLED_MODELS_DIRECTORY / "generative/tokenizer.json")
    ).save_pretrained(directory)
    return str(directory)


def create_tiny_encoder(directory, documents):
    """Save a BERT encoder whose vocabulary is the words of `documents`, and return its path."""
    torch.manual_seed(0)
    normalizer, pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    text = normalizer.normalize_str(" ".join(["gene a", *(document.text for document in documents)]))
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        *sorted({word for word, _ in pre_tokenizer.pre_tokenize_str(text)}),
    ]
    tokenizer = Tokenizer(
        models.WordPiece({word: index for index, word in enumerate(words)}, unk_token="[UNK]")
    )
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(directory)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory)
    return str(directory)

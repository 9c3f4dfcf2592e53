import re
from collections import Counter

import torch
from sample_documents import build_sample_document
from tiny_networks import create_tiny_encoder

from eventnest.core.documents.document import Span
from eventnest.core.engines.tagger.encoding import encode_windows
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.core.nn.encoder import WordTokenizer, load_pretrained_tokenizer
from eventnest.train.tasks.tagger.augmentation import augment_names, find_name_words


def test_an_augmented_name_keeps_its_character_pattern_and_position(tmp_path):
    encoder = create_tiny_encoder(tmp_path, [build_sample_document()])
    tokenizer = WordTokenizer(load_pretrained_tokenizer(encoder), load_built_in_schema())
    text = "The STAT6 of 20 cells binds Akt and STAT6."
    (encoded_input,) = encode_windows(text, [Span(0, len(text))], tokenizer)
    assert find_name_words(encoded_input) == ["STAT6", "Akt"]
    torch.manual_seed(0)
    variants = [augment_names(encoded_input, Counter(STAT6=1, Akt=10**9), tokenizer) for _ in range(20)]
    texts = {" ".join(variant.word_texts) for variant in variants}
    assert len(texts) > 3
    assert all(re.fullmatch(r"The ([A-Z]{4}6) of 20 cells binds Akt and \1 \.", text) for text in texts)
    for variant in variants:
        assert (variant.tokens, variant.word_ids) == tokenizer.encode_words(variant.word_texts)

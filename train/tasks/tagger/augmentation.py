"""Data augmentation: random letter changes in names, so that the tagger generalizes to unseen ones."""

import random
from collections import Counter
from string import ascii_lowercase, ascii_uppercase

import torch

from eventnest.core.engines.tagger.encoding import EncodedInput
from eventnest.core.nn.encoder import WordTokenizer

# For a name that occurs in one window. It falls with frequency, because unseen names resemble rare ones.
_MAX_AUGMENTATION_PROBABILITY = 0.5
_LETTER_CHANGE_PROBABILITY = 0.5
_ALPHABETS = {letter: alphabet for alphabet in (ascii_lowercase, ascii_uppercase) for letter in alphabet}


def find_name_words(encoded_input: EncodedInput) -> list[str]:
    """Return the distinct words whose capitals or digits suggest a name, whether or not they are entities."""
    return list(
        dict.fromkeys(
            word
            for index, word in enumerate(encoded_input.word_texts)
            if len(word) > 1
            and word.isascii()
            and not word.isdigit()
            and not (
                word.isalpha()
                and (word.islower() or (index in encoded_input.sentence_starts and word.istitle()))
            )
        )
    )


def augment_names(
    encoded_input: EncodedInput, window_counts: Counter[str], tokenizer: WordTokenizer
) -> EncodedInput:
    """Change random letters of random names. `window_counts` has the number of windows with each name.

    A name keeps its pattern of case and digits, and all its occurrences in the window change alike.
    """
    rng = random.Random(int(torch.randint(2**31, ())))

    def perturb_name(name: str) -> str:
        return "".join(
            rng.choice(_ALPHABETS.get(character, character))
            if rng.random() < _LETTER_CHANGE_PROBABILITY
            else character
            for character in name
        )

    replacements = {
        name: perturb_name(name)
        for name in find_name_words(encoded_input)
        if rng.random() * window_counts[name] ** (1 / 3) < _MAX_AUGMENTATION_PROBABILITY
    }
    word_texts = [replacements.get(word, word) for word in encoded_input.word_texts]
    tokens, word_ids = tokenizer.encode_words(word_texts)
    return encoded_input._replace(word_texts=word_texts, tokens=tokens, word_ids=word_ids)

"""The input of T5: a window's words, with its marked entities replaced by slots."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain

from eventnest.core.documents.document import Mention, Span
from eventnest.core.engines.generative.trie import MAX_PHRASE_WORDS, Tokens, TrieNode, Word
from eventnest.core.engines.generative.vocabulary import Vocabulary
from eventnest.core.engines.windows import Window

# Precedes the input when the output is a list of entities or triggers instead of events.
_NER_PREFIX = ("NER", ":")
# Shorter words repeat often and are seldom triggers, so numbering them would only lengthen the input.
_MIN_NUMBERED_WORD_LENGTH = 4


class EncodedInput:
    """A tokenized window.

    Each of `marked_entities` is replaced by a slot token, which also denotes it in the output. Other
    entities keep their words. They can be arguments only if `allows_unmarked`, and are then denoted by their
    words and type. A repeated word is followed by its occurrence number, so that the output can say which
    occurrence is the trigger.
    """

    def __init__(
        self,
        window: Window,
        vocabulary: Vocabulary,
        marked_entities: Collection[Mention],
        allows_unmarked: bool = False,
    ) -> None:
        self.window, self.vocabulary = window, vocabulary
        # The output tokens that denote each entity that can be an argument.
        self.entity_names: dict[Mention, Tokens] = {}
        self.words = self._assign_slots([entity for entity in window.entities if entity in marked_entities])
        marked_fragments = [fragment for entity in self.entity_names for fragment in entity.fragments]
        occurrence_counts: Counter[Tokens] = Counter()
        for span in window.words:
            if not any(fragment.contains_span(span) for fragment in marked_fragments):
                tokens = vocabulary.tokenize_word(window.text[span.start : span.end])
                occurrence_counts[tokens] += 1
                count = occurrence_counts[tokens]
                if span.end - span.start >= _MIN_NUMBERED_WORD_LENGTH and count in vocabulary.occurrence_ids:
                    tokens += (vocabulary.occurrence_ids[count],)
                self.words.append(Word(span, tokens))
        self.words.sort(key=lambda word: word.span.start)
        for entity in window.entities if allows_unmarked else ():
            if entity not in self.entity_names and (words := self._find_overlapping_words(entity.span)):
                self.entity_names[entity] = (*_concatenate_tokens(words), vocabulary.entity_ids[entity.type])

    def _assign_slots(self, entities: Sequence[Mention]) -> list[Word]:
        has_several_types = len(self.vocabulary.schema.given_entity_types) > 1
        words = []
        for slot_id, entity in zip(self.vocabulary.slot_ids, entities, strict=False):
            self.entity_names[entity] = (slot_id,)
            tokens = (slot_id, self.vocabulary.entity_ids[entity.type]) if has_several_types else (slot_id,)
            words.append(Word(entity.span, tokens, is_slot=True))
        return words

    def build_tokens(self, has_ner_prefix: bool = False) -> Tokens:
        prefix = chain.from_iterable(
            map(self.vocabulary.tokenize_word, _NER_PREFIX if has_ner_prefix else ())
        )
        return (*prefix, *_concatenate_tokens(self.words), self.vocabulary.input_end_id)

    @cached_property
    def span(self) -> Span:
        return Span(self.words[0].span.start, max(word.span.end for word in self.words))

    @cached_property
    def entities_by_name(self) -> dict[Tokens, list[Mention]]:
        """The inverse of `entity_names`. Unmarked entities can share a name."""
        entities = defaultdict(list)
        for entity, name in self.entity_names.items():
            entities[name].append(entity)
        return dict(entities)

    @cached_property
    def phrase_trie(self) -> TrieNode:
        return TrieNode.create_root(self.words)

    def encode_phrase(self, span: Span) -> Tokens | None:
        """Return the tokens of the words that `span` overlaps, or None if they are not in `phrase_trie`."""
        words = self._find_overlapping_words(span)
        is_phrase = 0 < len(words) <= MAX_PHRASE_WORDS and not any(word.is_slot for word in words)
        return _concatenate_tokens(words) if is_phrase and self.span.contains_span(span) else None

    def _find_overlapping_words(self, span: Span) -> list[Word]:
        return [word for word in self.words if word.span.overlaps(span)]


def _concatenate_tokens(words: Iterable[Word]) -> Tokens:
    return tuple(chain.from_iterable(word.tokens for word in words))

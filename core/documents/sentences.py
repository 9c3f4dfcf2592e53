"""Sentence splitting with spaCy's rule-based sentencizer, adapted to papers. It needs no trained model."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING

from eventnest.core.documents.document import LINE_BREAKS, Document, Span, build_span_mask

if TYPE_CHECKING:
    from spacy.tokenizer import Tokenizer

_ABBREVIATIONS = (
    "approx ca cat cf co corp dr e.g eq eqs fig figs i.c.v i.d i.e i.m i.p i.v inc ltd mol no nos p.o pp "
    "prof ref refs resp s.c sp spp st subsp suppl tab var viz vol vs wt"
)
# These can also end a sentence, so they count as abbreviations only before a number or a bracket.
_NUMBER_PREFIXES = {"cat", "no", "nos", "tab", "wt", "al"}
_NON_FINAL_ABBREVIATIONS = (
    set(_ABBREVIATIONS.split()) - _NUMBER_PREFIXES - {"co", "corp", "inc", "ltd", "sp", "spp"}
)
_LINE = re.compile(rf"([^{LINE_BREAKS}]*)(?:\r\n|[{LINE_BREAKS}]|\Z)")
_WORD_BEFORE_PERIOD = re.compile(r"([\w.]*\w)\.\s*\Z")
_CONTINUATION = re.compile(r"[a-z]+(?![\w-])|[,;:)\]]")
_CLOSING_PUNCTUATION = r"[.!?)\]\"'”’]"
_CHINESE_TERMINATORS = "。！？"
_LOOKBEHIND_LENGTH = 24
# A line shorter than this fraction of its neighbors' width ends with a deliberate break, not a wrap.
_SHORT_LINE_RATIO = 0.7
_MAX_WRAP_WIDTH = 200
# spaCy's vocabulary retains every word, so the tokenizer is recreated when it exceeds this size.
_MAX_VOCABULARY_SIZE = 50_000


def split_sentences(document: Document) -> list[Span]:
    """Return the trimmed sentence spans in order.

    They cover all text but whitespace. No boundary is inside a given entity.
    """
    text = document.text
    entity_spans = [entity.span for entity in document.given_entities]
    entity_starts = {span.start for span in entity_spans}
    interior_mask = build_span_mask(len(text) + 1, (Span(start + 1, end) for start, end in entity_spans))

    def is_continuation(offset: int) -> bool:
        """A lowercase word continues a sentence, but `p53`, `mRNA` or a given entity can start one."""
        return offset not in entity_starts and _CONTINUATION.match(text, offset) is not None

    starts = {offset for offset in _find_starts_after_punctuation(text) if not is_continuation(offset)}
    starts |= {
        offset
        for offset, is_paragraph in _find_starts_after_line_breaks(text)
        if is_paragraph or not is_continuation(offset)
    }
    boundaries = [0, *sorted(offset for offset in starts if not interior_mask[offset]), len(text)]
    trimmed_spans = (
        Span(end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in pairwise(boundaries)
    )
    return [span for span in trimmed_spans if span.start < span.end]


def find_sentence_index(sentences: Sequence[Span], offset: int) -> int:
    """Return the index of the last sentence that starts at or before `offset`, or 0 if there is none."""
    return max(0, bisect_right(sentences, (offset, inf)) - 1)


def find_sentence_span(sentences: Sequence[Span], offset: int) -> Span:
    return sentences[find_sentence_index(sentences, offset)]


@cache
def _get_tokenizer() -> Tokenizer:
    from spacy.attrs import IS_PUNCT, IS_SPACE
    from spacy.lang.lex_attrs import LEX_ATTRS
    from spacy.tokenizer import Tokenizer
    from spacy.vocab import Vocab

    # The English tokenizer reads "B." in "NF-kappa B." as an initial. This one only splits off punctuation.
    return Tokenizer(
        Vocab({attribute: LEX_ATTRS[attribute] for attribute in (IS_PUNCT, IS_SPACE)}),
        suffix_search=re.compile(rf"{_CLOSING_PUNCTUATION}\Z").search,
        infix_finditer=re.compile(f"[{_CHINESE_TERMINATORS}]").finditer,
    )


def _run_sentencizer(text: str) -> Iterator[int]:
    """Yield the offset at which each of spaCy's sentences starts."""
    from spacy.pipeline import Sentencizer

    if len(_get_tokenizer().vocab) > _MAX_VOCABULARY_SIZE:
        _get_tokenizer.cache_clear()
    sentencizer = Sentencizer(punct_chars=list(".!?" + _CHINESE_TERMINATORS))
    for sentence in sentencizer(_get_tokenizer()(text)).sents:
        yield next((token.idx for token in sentence if not token.is_space), 0)


# Cached because the tagger and each member of an ensemble split the same batch of texts.
@lru_cache(maxsize=256)
def _find_starts_after_punctuation(text: str) -> tuple[int, ...]:
    # spaCy splits off one trailing character at a time, which takes quadratic time on a long run.
    masked_text = re.sub(rf"{_CLOSING_PUNCTUATION}{{20,}}", lambda run: "-" * len(run[0]), text)
    return tuple(offset for offset in _run_sentencizer(masked_text) if _is_sentence_start(text, offset))


def _is_sentence_start(text: str, offset: int) -> bool:
    """Return false for a boundary of spaCy's that is inside a word or follows an abbreviation."""
    preceding = text[max(0, offset - _LOOKBEHIND_LENGTH) : offset]
    if not offset or not (preceding[-1].isspace() or preceding[-1] in _CHINESE_TERMINATORS):
        return False
    match = _WORD_BEFORE_PERIOD.search(preceding)
    word = match[1].lower() if match else ""
    if word in _NUMBER_PREFIXES:
        return not (text[offset].isdigit() or text[offset] in "([#")
    return word not in _NON_FINAL_ABBREVIATIONS


def _find_starts_after_line_breaks(text: str) -> Iterator[tuple[int, bool]]:
    """Yield (offset, True) for each paragraph, and (offset, False) for each line after a likely heading."""
    from spacy.lang.en.stop_words import STOP_WORDS

    lines = [
        (match.start() + len(match[1]) - len(match[1].lstrip()), match[1].strip())
        for match in _LINE.finditer(text)
    ]
    for index, ((_, line), (offset, next_line)) in enumerate(pairwise(lines)):
        if not next_line:
            continue
        if not line:
            yield offset, True
            continue
        width = max(len(line), len(next_line), len(lines[index - 1][1]) if index else 0)
        # In wrapped text, the first word of the next line would have fitted on a short line.
        is_short = len(line) + len(next_line.split(None, 1)[0]) < _SHORT_LINE_RATIO * width
        last_word = line.rsplit(None, 1)[-1]
        is_incomplete = line[-1] in ",-(/" or (last_word.islower() and last_word in STOP_WORDS)
        if (is_short or width > _MAX_WRAP_WIDTH) and not is_incomplete:
            yield offset, False

import gc
import textwrap
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_documents import build_document_with_proteins

from eventnest.core.curation.samples import load_sample_documents, split_sample_sentences
from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.documents.sentences import split_sentences

PARAGRAPH = [
    "We gave resting cells several cytokines and measured the levels of STAT6 and JAK1 in the nucleus.",
    "Both proteins accumulated within an hour, and the effect of IL-4 lasted for two days in all donors.",
]


def split_into_texts(document):
    return [document.text[start:end] for start, end in split_sentences(document)]


@pytest.mark.parametrize(
    "expected",
    [
        ["It rose (Fig. 2) and fell (see Figs. S1 and S2).", "Then it stopped."],
        ["As Lee et al. showed, and Kim et al. (2001) too, it binds.", "So did Wu et al.", "We agree."],
        ["The cells died.", "p53 was absent.", "mRNA fell.", "c-Jun rose."],
        ["It needs NF-kappa B.", "This is new."],
        ["E. coli grew at 37.5 degrees, i.e. well, in St. Louis vs. Paris."],
        ["Does it bind?", "It does (p < 0.05).", "(It is weak.)", "Yes!"],
    ],
)
def test_splits_at_terminal_punctuation_but_not_at_abbreviations(expected):
    assert split_into_texts(Document("d", " ".join(expected))) == expected


def test_precomputed_sample_sentences_match_the_splitter():
    assert list(map(split_sample_sentences, load_sample_documents())) == list(
        map(split_sentences, load_sample_documents())
    )


def test_chinese_sentences_split_without_whitespace():
    assert split_into_texts(Document("d", "它结合。它表达！")) == ["它结合。", "它表达！"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("width", [40, 52, 60, 72, 80, 1000])
def test_headings_are_sentences_and_wrapped_lines_are_joined(width, newline):
    text = newline.join(["Results", *textwrap.wrap(" ".join(PARAGRAPH), width), "", "methods", "", "None."])
    sentences = [" ".join(sentence.split()) for sentence in split_into_texts(Document("d", text))]
    assert sentences == ["Results", *PARAGRAPH, "methods", "None."]


def test_given_entity_is_never_split_and_can_start_a_sentence():
    document = build_document_with_proteins(
        "We cloned Prot. Kinase\n\nC from mice. actin was a control.", "We", "actin"
    )
    multiline_entity = Mention.from_span(document.text, Span(10, 25), "T9", "Protein", given=True)
    assert split_into_texts(Document("d", document.text, (*document.annotations, multiline_entity))) == [
        "We cloned Prot. Kinase\n\nC from mice.",
        "actin was a control.",
    ]


def test_long_run_of_periods_avoids_quadratic_time():
    assert len(split_sentences(Document("d", "a" + "." * 200_000 + " b"))) == 1


def test_tokenizer_vocabulary_memory_is_bounded(monkeypatch):
    def measure_retained_bytes(text_indices):
        for text_index in text_indices:
            text = " ".join(f"w{text_index}x{word_index}" for word_index in range(1000)) + ". End."
            assert len(split_into_texts(Document("d", text))) == 2
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    monkeypatch.setattr("eventnest.core.documents.sentences._MAX_VOCABULARY_SIZE", 2000)
    measure_retained_bytes([0])
    tracemalloc.start()
    try:
        assert measure_retained_bytes(range(1, 40)) < 4_000_000
    finally:
        tracemalloc.stop()


@given(st.lists(st.sampled_from([*"aB.!)。 \n\r\u2028", "Fig.", "p53", "𝛼"]), max_size=30).map("".join))
def test_sentences_cover_the_text_in_order(text):
    sentences = split_into_texts(Document("d", text))
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)

"""Detecting and reading record files, both valid and malformed."""

import gzip
import json

import pytest
from chinese_corpus import LINES, format_json_lines
from hypothesis import given
from hypothesis import strategies as st
from sample_documents import (
    DATA,
    format_event_trees,
    round_trip_standoff,
    write_files,
)

import eventnest
from eventnest.core.formats.corpus import Corpus

PUBMED = """<?xml version="1.0"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">
<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article>
<ArticleTitle>I&#954;B<i>&alpha;</i> binds p65<!-- no --></ArticleTitle><Abstract>
<AbstractText Label="RESULTS">Ca<sup>2+</sup>
   rose.</AbstractText></Abstract></Article>
<CommentsCorrectionsList><CommentsCorrections><PMID>9</PMID></CommentsCorrections></CommentsCorrectionsList>
</MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID>8</PMID><Article><ArticleTitle>A title alone.</ArticleTitle></Article>
</MedlineCitation></PubmedArticle></PubmedArticleSet>
"""
MEDLINE = "PMID- 7\nTI  - IκBα binds\n      p65\nAB  - It does.\n\nPMID- 8\nTI  - A title alone.\n"
PUBTATOR = (
    "1|t|IL2 binds p53\n1|a|\n1\t0\t3\tIL2\tGene\t3558\n1\tCID\tD1\tD2\n\n"
    "2|t|Flu\n2|a|is bad\n2\t0\t3\tFlu\tDisease\n"
)
JATS = """<article><front><article-meta><article-id pub-id-type="pmid">7</article-id>
<title-group><article-title>On <italic>Tax</italic></article-title></title-group>
<abstract><p>It binds.</p></abstract></article-meta></front>
<body><sec><title>Results</title><p>It rose<fig><caption><p>A blot.</p></caption></fig> twice.</p>
<table-wrap><table><tr><td><p>12</p></td></tr></table></table-wrap></sec></body>
<result><ref-list><ref><article-title>Another article</article-title></ref></ref-list></result></article>
"""


def build_bioc_json(offset, length):
    annotation = {
        "id": "1",
        "infons": {"type": "Gene", "identifier": "7157"},
        "text": "p53",
        "locations": [{"offset": offset, "length": length}],
    }
    passages = [
        {"offset": 0, "text": "Title"},
        {"offset": 6, "text": "κB binds p53", "annotations": [annotation]},
    ]
    return json.dumps({"documents": [{"id": "7", "passages": passages}]}, ensure_ascii=False, indent=1)


FILES = {
    "a.xml": PUBMED,
    "a.nbib": MEDLINE,
    "a.txt": PUBTATOR,
    "a.nxml": JATS,
    "a.json": build_bioc_json(15, 3),
    "a.jsonl": format_json_lines(LINES),
}


def read_upload(name, content):
    return Corpus([(name, content if isinstance(content, bytes) else content.encode())]).read_all()


def test_pubmed_keeps_headings_inline_text_and_records_without_an_abstract():
    assert [(d.name, d.text) for d in read_upload("a.xml", PUBMED)] == [
        ("PMID-7", "IκBα binds p65\n\nRESULTS\n\nCa2+ rose."),
        ("PMID-8", "A title alone."),
    ]
    assert read_upload("a.xml.gz", gzip.compress(PUBMED.encode())) == read_upload("a.xml", PUBMED)


def test_medline_is_detected_in_a_txt_file():
    assert [d.text for d in read_upload("export.txt", MEDLINE)] == [
        "IκBα binds p65\n\nIt does.",
        "A title alone.",
    ]
    assert read_upload("joined.nbib", MEDLINE.replace("\n\n", "\n")) == read_upload("export.txt", MEDLINE)


def test_jats_yields_each_paragraph_once_without_tables_or_references():
    (article,) = read_upload("a.nxml", JATS)
    assert article.text.split("\n\n") == ["On Tax", "It binds.", "Results", "It rose twice.", "A blot."]


def test_pubtator_genes_are_given_proteins_with_their_ids():
    genes, diseases = read_upload("a.txt", PUBTATOR)
    assert [(e.type, e.text, genes.get_reference(e.id).value) for e in genes.given_entities] == [
        ("Protein", "IL2", "NCBIGene:3558")
    ]
    assert [entity.type for entity in diseases.given_entities] == ["Disease"]
    assert [d.lacks_entities(["Protein"]) for d in (genes, diseases)] == [False, True]


def test_bioc_offsets_may_count_bytes_or_characters():
    assert read_upload("a.json", build_bioc_json(16, 3)) == read_upload("a.json", build_bioc_json(15, 3))
    with pytest.raises(eventnest.EventnestError, match="record 1: the record expects 'p53' at 7 10"):
        read_upload("a.json", build_bioc_json(7, 3))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "transform",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: f"\n{text}\n\n",
        str.rstrip,
    ],
    ids=["BOM", "CRLF", "blank lines", "no last newline"],
)
def test_byte_order_marks_line_endings_and_blank_lines_are_ignored(name, transform):
    assert read_upload(name, transform(FILES[name])) == read_upload(name, FILES[name])


@given(st.sampled_from(list(FILES)), st.data())
def test_a_corrupted_file_yields_valid_documents_or_an_error(name, data):
    content = FILES[name].encode()
    start = data.draw(st.integers(0, len(content)))
    patch = data.draw(
        st.sampled_from([b"", b"\xff", b"-", b"null", b"[]", b"\n", b"\t", b"99", b"\\ud800", b"<"])
    )
    corpus = Corpus([(name, content[:start] + patch + content[start + data.draw(st.integers(0, 9)) :])])
    documents = list(corpus)
    assert documents or corpus.errors or name.endswith(("xml", "json", "jsonl"))
    assert [format_event_trees(round_trip_standoff(document)) for document in documents] == list(
        map(format_event_trees, documents)
    )


def test_an_invalid_or_truncated_record_does_not_affect_the_others():
    corpus = Corpus(
        [("a.txt", PUBTATOR.replace("0\t3\tIL2", "1\t4\tIL2").encode()), ("b.xml", PUBMED[:-60].encode())]
    )
    assert [document.name for document in corpus] == ["PMID-2", "PMID-7"]
    assert len(corpus.errors) == 2
    assert str(corpus.errors[0]).startswith("a.txt: record 1: the record expects 'IL2'")
    assert str(corpus.errors[1]).startswith("b.xml: the file is not well-formed XML")


def test_an_invalid_json_line_does_not_affect_the_others():
    corpus = Corpus([("a.jsonl", format_json_lines(LINES).replace('"two"', "two").encode())])
    assert [document.name for document in corpus] == ["one", "three"]
    assert [str(error) for error in corpus.errors] == ["a.jsonl, line 2: invalid JSON (Expecting value)"]


def test_unknown_xml_and_json_are_skipped_unless_nothing_else_is_found(tmp_path):
    write_files(
        tmp_path, {"a.xml": PUBMED, "again.xml": PUBMED, "pom.xml": "<project/>", "package.json": "{bad"}
    )
    assert [document.name for document in eventnest.read(tmp_path)] == ["PMID-7", "PMID-8"]
    with pytest.raises(
        eventnest.EventnestError, match=r"no documents were found: give \.txt files, or PubMed XML"
    ):
        eventnest.read(tmp_path / "pom.xml")


def test_external_entities_are_not_resolved_and_deep_nesting_is_rejected(tmp_path):
    write_files(tmp_path, {"secret": "the secret"})
    doctype = f'<!DOCTYPE article [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert "secret" not in read_upload("a.xml", doctype + JATS.replace("It binds", "&x;"))[0].text
    with pytest.raises(eventnest.EventnestError, match="not well-formed"):
        read_upload("a.xml", JATS.replace("It binds", "<i>" * 5000 + "</i>" * 5000))
    with pytest.raises(eventnest.EventnestError, match="nested too deeply"):
        read_upload("a.json", '{"text": ' + "[" * 100_000)


@pytest.mark.skipif(not (DATA / "formats").exists(), reason="the real files are not part of this repository")
def test_every_real_file_is_read_and_keeps_its_entities_in_extraction(engine):
    paths = [path for path in (DATA / "formats").iterdir() if path.name != "SOURCES.txt"]
    documents = [eventnest.read(path)[0] for path in paths]
    for document, result in zip(documents, engine.pipe(documents), strict=True):
        assert len(document.text) > 300
        assert set(document.given_entities) <= set(result.given_entities)

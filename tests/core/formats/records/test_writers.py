"""The content of each record format's output."""

import csv
import json
import re
from dataclasses import replace

import pytest
from bioc import biocxml, validate
from chinese_corpus import LINES, write_corpus
from sample_documents import (
    build_document,
    build_sample_document,
    format_event_trees,
)

import eventnest
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.registry import list_output_formats, load_writer
from eventnest.core.formats.schema_conf import parse_schema


def build_negated_document():
    return build_document(
        "=IL-4 did not induce STAT6 phosphorylation on Tyr641 of 𝛼 <b>.\u2028JAK1 binds the tail of\nCBP.",
        *("T1 Protein =IL-4", "T2 Protein STAT6", "T3 Protein JAK1", "T4 Protein CBP", "T5 Entity Tyr641"),
        *(
            "T6 Positive_regulation induce",
            "T7 Phosphorylation phosphorylation",
            "T8 Binding binds",
            "T9 Entity tail",
        ),
        *("E1 Positive_regulation:T6 Theme:E2 Cause:T1", "E2 Phosphorylation:T7 Theme:T2 Site:T5"),
        *("E3 Binding:T8 Theme:T3 Theme2:T4 Site2:T9", "M1 Negation E1", "N1 Reference T2 HGNC:11368"),
        name="PMID-7",
    )


@pytest.mark.parametrize("format", ["jsonl", "pubannotation", "bioc"])
def test_nested_events_and_references_round_trip(tmp_path, format):
    eventnest.write([build_negated_document(), build_sample_document()], tmp_path, format)
    documents = {document.name: document for document in eventnest.read(tmp_path)}
    assert format_event_trees(documents["doc"]) == format_event_trees(build_sample_document())
    result = documents["PMID-7"]
    assert (result.text, format_event_trees(result)) == (
        build_negated_document().text,
        format_event_trees(build_negated_document()),
    )
    assert [result.get_reference(e.id).value for e in result.given_entities if e.text == "STAT6"] == [
        "HGNC:11368"
    ]


def test_bioc_output_is_valid_for_the_bioc_library(tmp_path):
    eventnest.write(
        [
            build_negated_document(),
            replace(build_sample_document(), text=build_sample_document().text + "\x0c"),
        ],
        tmp_path,
        "bioc",
    )
    collection = biocxml.loads((tmp_path / "events.xml").read_text())
    validate(collection)
    assert [len(document.passages[0].relations) for document in collection.documents] == [3, 3]


@pytest.mark.parametrize("format", list_output_formats())
def test_every_format_preserves_negation(tmp_path, format):
    eventnest.write(build_negated_document(), tmp_path, format)
    assert any(re.search("Negation|negated", path.read_text()) for path in tmp_path.iterdir())


def test_csv_includes_evidence_and_polarity_and_escapes_formulas(tmp_path):
    eventnest.write([build_negated_document()], tmp_path, "csv")
    with (tmp_path / "events.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["polarity"] for row in rows] == ["negated", "inside a negated event", "asserted"]
    assert (rows[0]["cause"], rows[1]["theme_id"]) == ("'=IL-4", "HGNC:11368")
    assert rows[2]["sentence"] == "JAK1 binds the tail of CBP."
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_duee_records_round_trip(tmp_path):
    unannotated_record = {"text": "没有标注。", "id": "four"}
    corpus = Corpus([write_corpus(tmp_path / "in", [*LINES, unannotated_record]) / "train.json"])
    assert list(corpus.schema.events) == ["财经/交易-收购", "组织行为-开业"]
    eventnest.write(corpus.read_all(), tmp_path, "duee")
    assert list(map(json.loads, (tmp_path / "events.duee.json").read_text().splitlines())) == [
        *LINES,
        unannotated_record,
    ]


def test_the_fewfc_corpus_round_trips(extract_public_archive, tmp_path):
    path = extract_public_archive("corpora/fewfc") / "fewfc/dev.json"
    eventnest.write(eventnest.read(path), tmp_path, "duee")
    written_lines = (tmp_path / "events.duee.json").read_text().splitlines()
    assert list(map(json.loads, written_lines)) == list(map(json.loads, path.read_text().splitlines()))


def test_csv_uses_the_templates_of_the_schema_and_defaults_for_other_types():
    schema = parse_schema("[entities]\nProtein\n[events]\nBinding\n# read Binding as: dock, docking\n")
    content = load_writer("csv").format_record(build_sample_document(), schema)
    assert "docking of JAK1 and SOCS1" in content
    assert "IL-4 increases [phosphorylation of STAT6]" in content
